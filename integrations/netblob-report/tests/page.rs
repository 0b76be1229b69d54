//! The page, from figures that a simulated game gave.

use std::time::Duration;

use netblob::sim::{Capacity, Faults, Network};
use netblob::traffic::Traffic;
use netblob::{Budget, Config, NetBlob, Protocol, Replicated, To};

#[derive(NetBlob)]
struct Shot {
    power: f32,
}

fn traffic(steps: usize) -> Traffic {
    const GAME: Protocol = netblob::protocol! { blobs: [Shot], objects: [] };
    let mut network = Network::new(&GAME, Config::default().record_traffic(true), Faults::none(), 0);
    network.connect();
    for _ in 0..steps {
        network.server.send(To::All, &Shot { power: 1.5 }).unwrap();
        network.step();
    }
    network.server.traffic().unwrap()
}

#[test]
fn the_page_has_the_chart_the_fields_and_the_hints() {
    let page = netblob_report::html("Test", &traffic(250));
    for wanted in ["<polygon", "<td>power</td>", "<td>250</td><td>32.0</td>", ">1.00 kB<", "<code>1.5..=1.5</code>"] {
        assert!(page.contains(wanted), "no {wanted} in {page}");
    }
}

#[test]
fn the_page_loads_nothing() {
    let page = netblob_report::html("Test", &traffic(10));
    for reference in ["src=", "href=", "url(", "@import", "<script"] {
        assert!(!page.contains(reference), "{reference}");
    }
}

#[test]
fn names_stay_text() {
    const NAME: &str = "\"></title><script>a&b</script>";
    let mut traffic = traffic(10);
    for account in traffic.accounts.iter_mut().chain(&mut traffic.connections[0].accounts) {
        account.name = NAME;
        account.rows.iter_mut().for_each(|row| row.name = NAME.into());
    }
    let hint = &mut traffic.hints[0];
    (hint.type_name, hint.field, hint.advice) = (NAME, Some(NAME.into()), format!("{NAME} `{NAME}`"));

    let page = netblob_report::html(NAME, &traffic);
    assert!(!page.contains("<script") && !page.contains("a&b") && !page.contains("\"></title>"), "{page}");
    assert!(page.contains("<h1>&quot;&gt;&lt;/title&gt;&lt;script&gt;a&amp;b&lt;/script&gt;</h1>"), "{page}");
}

#[test]
fn no_traffic_or_a_single_tick_gives_a_sound_page() {
    assert!(netblob_report::html("Test", &traffic(0)).contains("Nothing has been sent yet."));
    let page = netblob_report::html("Test", &traffic(2));
    assert!(page.contains("<polygon") && !page.contains("NaN%") && !page.contains("inf "), "{page}");
}

#[derive(Replicated)]
struct Mover(f32);

/// Three connections that are offered the same 300 movers: on a narrow link, on a small budget, and with room to spare.
fn crowded_traffic() -> Traffic {
    const GAME: Protocol = netblob::protocol! { objects: [Mover] };
    let faults = Faults::none().delay(Duration::from_millis(25));
    let mut network = Network::new(&GAME, Config::default().record_traffic(true), faults, 0);
    let [narrow, thrifty, _ample] = [(); 3].map(|()| network.connect());
    let start = network.now();
    network.downlink(narrow).set_capacity(start, Capacity::kilobits_per_second(128));
    network.server.set_budget(thrifty, Budget::bytes_per_second(8000)).unwrap();
    let movers: Vec<_> = (0..300).map(|_| network.server.spawn(&Mover(0.0)).unwrap()).collect();
    for step in 0..300 {
        movers.iter().for_each(|&mover| network.server.sync(mover, &Mover(step as f32 * 0.37)).unwrap());
        network.step();
    }
    network.server.traffic().unwrap()
}

/// The part of the page about each connection's load.
fn loads(page: &str) -> Vec<&str> {
    page.split_once("Load over time").unwrap().1.split("<details").skip(1).collect()
}

#[test]
fn each_connection_shows_its_load_and_what_held_it_back() {
    const LINK_SHADE: &str = "fill=\"#FF725C\"";
    const BUDGET_SHADE: &str = "fill=\"#EFB118\"";
    let lines = |part: &str| part.matches("stroke=\"#4269D0\"").count();
    let traffic = crowded_traffic();
    let page = netblob_report::html("Test", &traffic);
    let [narrow, thrifty, ample] = loads(&page)[..] else { panic!("not three connections in {page}") };

    assert!(narrow.starts_with(" open") && narrow.contains("held back by the link") && narrow.contains(LINK_SHADE));
    assert!(lines(narrow) >= 4 && !narrow.contains("never below the budget"));
    let most_waiting = traffic.connections[0].load.iter().map(|sample| sample.load.objects_waiting).max().unwrap();
    assert!(narrow.contains(&format!("Objects waiting <span class=\"dim\">at most {most_waiting}<")), "{narrow}");

    assert!(thrifty.contains("by the budget") && thrifty.contains(BUDGET_SHADE));

    assert!(ample.starts_with('>') && ample.contains("not held back") && ample.contains("never below the budget"));
    assert!(lines(ample) == 3 && !ample.contains(LINK_SHADE) && !ample.contains(BUDGET_SHADE));
}

#[test]
fn the_load_looks_the_same_wherever_the_games_clock_starts() {
    let mut traffic = traffic(250);
    let page = netblob_report::html("Test", &traffic);
    traffic.connections[0].load.iter_mut().for_each(|sample| sample.time += Duration::from_secs(1_700_000_000));
    assert_eq!(loads(&netblob_report::html("Test", &traffic)), loads(&page));
}

//! The page, from figures that a simulated game gave.

use netblob::sim::{Faults, Network};
use netblob::traffic::Traffic;
use netblob::{Config, NetBlob, Protocol, To};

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

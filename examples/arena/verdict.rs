//! Holds a bot's copy of the world against the server's.

use netblob::NetRef;

use crate::Outcome;
use crate::bot::Bot;
use crate::host::Host;
use crate::protocol::Fighter;

/// Fails with the first difference between what a bot has and what it should have.
pub fn check(host: &Host, bot: &Bot) -> Outcome {
    let guest = host.guests.get(&bot.socket.address()?).ok_or("it never connected")?;
    let all_news = host.news.len() as u32;
    if (bot.news, guest.reports) != (all_news, bot.reports) {
        let (news, reports) = (all_news - bot.news, bot.reports - guest.reports);
        return Err(format!("{news} news and {reports} reports are missing").into());
    }
    // A reference to a fighter that the bot does not see may be withheld, so only what it resolves to is compared.
    let resolved =
        |target: Option<NetRef>| target.map(|to| bot.client.resolve(to).map_or(NetRef::default(), NetRef::from));
    let mut seen = 0;
    for (place, slot) in
        host.slots.iter().enumerate().filter(|(_, slot)| host.server.is_relevant(slot.handle, guest.id))
    {
        let mut wanted = slot.fighter.clone();
        netblob::quantize_object(&mut wanted);
        wanted.target = resolved(wanted.target).filter(|_| place % 2 == guest.place % 2);
        if place != guest.place {
            wanted.inventory.clear();
        }
        let held =
            bot.fighters.get(&slot.handle.id()).map(|held| Fighter { target: resolved(held.target), ..held.clone() });
        if held.as_ref() != Some(&wanted) {
            return Err(format!("it holds {held:?} in place of {wanted:?}").into());
        }
        seen += 1;
    }
    if seen == bot.fighters.len() { Ok(()) } else { Err("it holds fighters that it should not see".into()) }
}

//! The rules that recordings keep on any input.

use super::{FORMAT, Player, Recording, Volatile};
use crate::data::model::{Message, ModelReply, ModelRequest, Role, Store};
use crate::os::stored;

/// The text is taken as a file, and then as a request on its first line with the reply after it.
pub(crate) fn fuzz(text: &str) {
    let volatile = Volatile::default();
    volatile.add("marker", "WORD_1");
    let (asked, said) = text.split_once('\n').unwrap_or((text, text));
    if let Some(recording) =
        stored::parse::<Recording>(text, "", FORMAT).ok().filter(|read| read.loose_link().is_none())
    {
        let request = ModelRequest {
            history: Store::default().history(vec![Message::new(Role::User, "Hi")]),
            ..ModelRequest::default()
        };
        let recorded = recording.exchanges.len();
        let player = Player::new("r.json".into(), recording, volatile.clone());
        let played = usize::from(player.reply_to("a", &request).is_ok());
        assert_eq!(player.finish().is_ok(), played == recorded);
    }
    let mut names = volatile.placeholders();
    assert!(!names.hide(asked).contains("WORD_1"));
    let reply = ModelReply { text: said.to_owned(), ..ModelReply::default() };
    let hidden = names.hide_in_reply(&reply);
    // A model that itself writes a placeholder has it filled in too.
    assert!(names.fill(&hidden) == reply || names.fill(&reply) != reply);
}

//! The rules that recordings keep on any input.

use super::masks::{Bindings, Masks};
use super::{Ignored, Player, Recording, Volatile};
use crate::data::model::ModelRequest;

/// The text is taken as a file, and then as a request on its first line with the answer after it.
pub(crate) fn fuzz(text: &str) {
    let volatile = Volatile::default();
    volatile.add("marker", "WORD_1");
    if let Ok(recording) = Recording::parse(text) {
        let player = Player::new("r.json".into(), recording, volatile.clone(), Ignored::default());
        let was_finished = player.finish().is_ok();
        let _ = player.play("a", &ModelRequest::default());
        assert!(player.finish().is_ok() || !was_finished);
    }
    // An agent or a model that itself writes a placeholder may have it filled in.
    if text.contains("{{") {
        return;
    }
    let (asked, said) = text.split_once('\n').unwrap_or((text, text));
    let mut masks = Masks::new(&volatile);
    let recorded = masks.in_request(asked);
    assert!(!recorded.contains("WORD_1"));
    let mut bindings = Bindings::default();
    assert!(bindings.fit_text(&recorded, &volatile.hide_known(asked)));
    assert_eq!(bindings.fill(&masks.in_answer(said), &volatile), said);
}

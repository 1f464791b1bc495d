//! Noticing that a judge was not given all that we sent. Some servers drop what does not fit, and say
//! so only in their count of input tokens.

use super::prompt::Prompt;

/// No model's window is smaller, so a lower count is made up, or leaves out what was cached.
const SMALLEST_WINDOW: u64 = 512;

/// Why `tokens_read` cannot have been the whole prompt, if that is so.
pub(super) fn detect(prompt: &Prompt, tokens_read: u64) -> Option<String> {
    let bytes = (prompt.system.len() + prompt.user.len()) as u64;
    // A token seldom spans two words, or more than ten letters.
    let words = prompt.user.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let fewest_tokens: u64 = words.map(|word| (word.chars().count() as u64 / 10).max(1)).sum();
    let is_too_few = tokens_read < fewest_tokens * 4 / 5;
    // A prompt that was cut a little fills the window exactly, and windows are powers of two.
    let fills_window = tokens_read >= 2048 && tokens_read.is_power_of_two() && bytes > 2 * tokens_read;
    (tokens_read >= SMALLEST_WINDOW && (is_too_few || fills_window)).then(|| {
        format!(
            "it read {tokens_read} tokens of a question of {bytes} bytes, so its server cut the evidence; \
             give the judge a larger context window"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_that_is_too_low_or_fills_a_window_shows_a_cut() {
        let is_cut = |user: String, tokens| detect(&Prompt { system: String::new(), user }, tokens).is_some();
        assert!(is_cut("two words ".repeat(5000), 3000));
        assert!(is_cut("two words ".repeat(2200), 4096));
        assert!(is_cut("漢字".repeat(20_000), 2000));
        assert!(!is_cut("two words ".repeat(5000), 10_050));
        assert!(!is_cut(format!("a{}", " =".repeat(50) + &"=".repeat(50_000)), 900));
        assert!(!is_cut("two words ".repeat(5000), 0));
    }
}

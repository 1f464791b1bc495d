//! Embeddings with no model: the same for the same text, and close for texts that share words.

use std::hash::Hasher;

use serde_json::Value;

use super::blocks::items;

/// Words and their three-letter parts each add to one dimension, which their hash picks. The length is 1.
pub(super) fn embed(input: &Value, dimensions: usize) -> Vec<f32> {
    let mut vector = vec![0.0_f32; dimensions.clamp(1, 8192)];
    let mut add = |feature: &str, weight: f32| {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(feature.as_bytes());
        // The low bits of this hash are weak.
        let hash = hasher.finish().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let dimension = (hash >> 1) as usize % vector.len();
        vector[dimension] += if hash & 1 == 0 { weight } else { -weight };
    };
    let text = input.as_str().unwrap_or_default().to_lowercase();
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        add(word, 1.0);
        let letters: Vec<char> = format!("<{word}>").chars().collect();
        letters.windows(3).for_each(|part| add(&String::from_iter(part), 0.4));
    }
    // Some clients send token numbers in place of a text.
    items(input).iter().for_each(|token| add(&token.to_string(), 1.0));
    // Keeps the vector of a text with no word from being zero.
    add(&input.to_string(), 0.05);
    let length = vector.iter().map(|part| part * part).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.into_iter().map(|part| part / length).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn likeness(a: &str, b: &str) -> f32 {
        embed(&a.into(), 256).iter().zip(embed(&b.into(), 256)).map(|(a, b)| a * b).sum()
    }

    #[test]
    fn like_texts_are_close_and_others_are_not() {
        let question = "How do refunds work?";
        assert!(likeness(question, "Refunds work within 30 days.") > likeness(question, "We ship on Mondays.") + 0.25);
        assert!(likeness("退款政策", "退款政策是什么") > likeness("退款政策", "送货时间") + 0.25);
        for text in [question, "", "?!"] {
            assert!((likeness(text, text) - 1.0).abs() < 1e-4, "{text}");
        }
    }
}

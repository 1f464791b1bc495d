//! Telling a reading of the clock from any other date or time.

use chrono::{DateTime, Datelike, Local, NaiveDateTime, TimeDelta, Timelike, Utc};

/// A date, a time of day, or the seconds or milliseconds since 1970.
pub(super) const PATTERN: &str = r"
    \b\d{4}-\d{2}-\d{2}[T\x20]\d{2}:\d{2}(?::\d{2}(?:\.\d+)?)?\x20?[+-]\d{2}:?\d{2}\b
  | \b\d{4}[-/]\d{2}[-/]\d{2} | \b\d{1,2}[/.]\d{1,2}[/.]\d{4}\b
  | \b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,?\x20)?
    (?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\x20+\d{1,2}(?:st|nd|rd|th)?,?
      |\d{1,2}\x20(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*)
    (?:\x20\d{2}:\d{2}(?::\d{2})?(?:\x20[A-Z]+)?\x20\d{4}\b|\x20\d{4}\b|\x20\d{2}:\d{2}\b)
  | \b(?:January|February|March|April|May|June|July|August|September|October|November|December)\x20\d{4}\b
  | (?:\b|T)\d{1,2}:\d{2}(?::\d{2}(?:\.\d+)?)?(?:\x20?[AP]M)?
  | \b[12]\d{9}(?:\d{3}|\.\d+)?\b";

/// No spec runs for longer than this between reading the clock and telling its model.
const LATELY: TimeDelta = TimeDelta::minutes(20);

/// Whether a match of [`PATTERN`] is today or now, in UTC or in this machine's zone.
pub(super) fn is_current(text: &str) -> bool {
    is_current_at(text, Utc::now())
}

/// Whether two matches of [`PATTERN`] are both a count of seconds, both a time, both a day or both a month.
pub(super) fn is_same_kind(a: &str, b: &str) -> bool {
    let kind = |text: &str| {
        let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).count();
        let is_count = text.parse::<f64>().is_ok();
        (is_count, text.contains(':'), is_count || numbers > 1)
    };
    kind(a) == kind(b)
}

fn is_current_at(text: &str, now: DateTime<Utc>) -> bool {
    if let Ok(number) = text.parse::<f64>() {
        return [number, number / 1e3]
            .iter()
            .any(|seconds| (seconds - now.timestamp() as f64).abs() < LATELY.as_seconds_f64());
    }
    let with_offset = |format| DateTime::parse_from_str(&text.replace('T', " "), format).ok();
    if let Some(instant) = ["%F %T%.f %z", "%F %R %z"].into_iter().find_map(with_offset) {
        return now.signed_duration_since(instant).abs() < LATELY;
    }
    let numbers: Vec<i64> =
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect();
    let is_time = text.trim_start_matches('T').split(':').next().is_some_and(|hour| hour.parse::<u8>().is_ok());
    [now.naive_utc(), now.with_timezone(&Local).naive_local()].into_iter().any(|now| {
        if is_time {
            is_near(text, &numbers, &now)
        } else {
            [now - LATELY, now].iter().any(|day| is_on(text, &numbers, day))
        }
    })
}

fn is_near(text: &str, numbers: &[i64], now: &NaiveDateTime) -> bool {
    let [hour, minute, ..] = numbers[..] else { return false };
    let hour = match text {
        _ if text.ends_with("AM") => hour % 12,
        _ if text.ends_with("PM") => hour % 12 + 12,
        _ => hour,
    };
    let ago = (i64::from(now.hour()) - hour) * 60 + i64::from(now.minute()) - minute;
    ago.rem_euclid(24 * 60) <= LATELY.num_minutes()
}

fn is_on(text: &str, numbers: &[i64], day: &NaiveDateTime) -> bool {
    let [year, month, date] = [day.year().into(), day.month().into(), i64::from(day.day())];
    if !text.contains(|c: char| c.is_ascii_alphabetic()) {
        return [[year, month, date], [date, month, year], [month, date, year]].iter().any(|order| order == numbers);
    }
    let has_other_year = numbers.iter().any(|number| *number > 999 && *number != year);
    text.contains(&day.format("%b").to_string())
        && !has_other_year
        && (numbers == [year] || numbers.first() == Some(&date))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_today_and_now_are_current() {
        let now = "2031-03-09T12:30:00Z".parse().unwrap();
        let pattern = regex::Regex::new(&format!("(?x-u)^(?:{PATTERN})$")).unwrap();
        let current =
            ["2031-03-09", "3/9/2031", "Sun Mar 9 2031", "Sunday, March 9th, 2031", "9 March 2031", "March 2031"];
        for text in current.into_iter().chain([
            "Sun Mar  9 12:29:58 UTC 2031",
            "Mar  9 12:29",
            "T12:29:59.5",
            "12:25 PM",
            "1930825790",
            "2031-03-09T04:29:00-08:00",
            "2031-03-09 17:59:00 +0530",
            "2031-03-09T04:29-08:00",
            "2031-03-09T04:29:00.25-0800",
        ]) {
            assert!(pattern.is_match(text) && is_current_at(text, now), "{text}");
        }
        for text in [
            "2031-03-12",
            "2030-03-09",
            "March 19, 2031",
            "9 April 2031",
            "Mar 9 2030",
            "1500000000",
            "2031-03-09T12:29:00-08:00",
        ] {
            assert!(pattern.is_match(text) && !is_current_at(text, now), "{text}");
        }
    }
}

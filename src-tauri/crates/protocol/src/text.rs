//! Cutting text to size, and listing it.

/// The start of `text`, cut to at most `limit` bytes with a mark where it was cut.
pub fn head(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()))])
}

/// The end of `text`, cut like [`head`].
pub fn tail(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    format!("…{}", &text[text.ceil_char_boundary(text.len() - limit.saturating_sub('…'.len_utf8()))..])
}

/// The start of `text` on one line, cut like [`head`].
pub fn one_line(text: &str, limit: usize) -> String {
    head(&head(text.trim_start(), limit * 4).split_whitespace().collect::<Vec<_>>().join(" "), limit)
}

/// A Markdown list.
pub fn bullets(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

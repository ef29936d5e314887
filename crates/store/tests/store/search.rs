//! Finding a person, however they are spelled.

use ctxseal_store::*;

use crate::fixture::*;

/// The positions, among `contents`, of those that `query` finds.
fn found_in(contents: &[impl AsRef<[u8]>], query: Query) -> (Vec<usize>, Matches) {
    let (_folder, mut store, episode) = open();
    let prepare = |bytes: &_| Prepared::captured(given(), AsRef::<[u8]>::as_ref(bytes)).unwrap();
    let provide = |recorder: &mut Recorder| {
        contents.iter().map(|bytes| recorder.provide(&prepare(bytes))).collect()
    };
    let ids: Vec<_> = store.record(episode, provide).unwrap();
    let matches = store.search(&query, &Selector::default()).unwrap();
    let position = |found: &Match<Found>| ids.iter().position(|id| *id == found.place.entry_id);
    (matches.entries.iter().filter_map(position).collect(), matches)
}

#[track_caller]
fn assert_finds(query: Query, these: &[&str], not_these: &[&str]) {
    let all = [these, not_these].concat();
    let found = Vec::from_iter(found_in(&all, query).0.into_iter().map(|index| all[index]));
    assert_eq!(found, these);
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn every_normal_form_and_depth_of_escaping_is_the_same_name() {
    let spellings = [
        "I am Zoë Müller.",
        "Zoe\u{308} Mu\u{308}ller",
        "Ｚoë\u{a0}Müller",
        r#"{"name": "Zo\u00eb M\u00FCller"}"#,
        r#"{"result": "{\"name\": \"Zoe\\u0308 M\\u00fcller\"}"}"#,
        r"\u005aoë\u0020Müller",
    ];
    let others = ["Zoe Muller", "ZOË MÜLLER", r"Zo\u00e M\u00fcller", r"\ud83e\u", "\\"];
    assert_finds(Query::new("Zoë Müller"), &spellings, &others);
    assert_finds(Query::new("Zoe\u{308} Mu\u{308}ller").whole_word(true), &spellings, &others);
    assert_finds(Query::new("𠮷田 \"a/b\""), &[r#"\ud842\udfb7\u7530 \"a\/b\""#], &["𠮷田 a/b"]);
    assert_finds(Query::new(r"C:\nina\u00eb"), &[r"C:\nina\u00eb", r"C:\\nina\\u00eb"], &["C:"]);
}

#[test]
fn the_escapes_of_web_pages_and_addresses_hide_nothing() {
    let spellings = [
        "<td>Zo&euml; M&uuml;ller</td>",
        "Zo&#235;&nbsp;M&#xFC;ller",
        "Zo&amp;euml; M&amp;uuml;ller",
        "/people/Zo%C3%AB%20M%c3%bcller",
        "?name=Zo%C3%AB+M%C3%BCller&page=2",
        "?name=Zo%EB+M%FCller",
        "?next=%2Fpeople%2FZo%25C3%25AB%2520M%25C3%25BCller",
        r#"{"html": "\u003cb\u003eZo\u0026euml; M\u0026uuml;ller"}"#,
        "%7B%22name%22%3A%22Zo%5Cu00eb%20M%5Cu00fcller%22%7D",
    ];
    let others = ["Zo&euml M&uuml", "Zo&nosuch; Müller", "Zo%C3 M%", "100% & more; %é &é;"];
    assert_finds(Query::new("Zoë Müller"), &spellings, &others);
    assert_finds(Query::new("Zoë Müller").whole_word(true).lines(true), &spellings, &others);

    let address = Query::new("zoe+a@example.com").whole_word(true);
    let same =
        ["?to=zoe%2Ba%40example.com&x", "&lt;zoe+a&#64;example.com&gt;", "a%20zoe+a@example.com"];
    let longer =
        ["mary%2Ezoe+a%40example.com", "&eacute;zoe+a@example.com", "zoe+a@example.com%2Eau"];
    assert_finds(address, &same, &longer);
    assert_finds(Query::new("Zo").whole_word(true), &["Zo&nosuch;"], &["Zo&euml;", "Zo%C3%AB"]);
    assert_finds(Query::new("ë%41&amp;"), &[r"\u00eb%41&amp;"], &["ëA&"]);
}

#[test]
fn accents_are_ignored_along_with_case() {
    let ignoring = |text| Query::new(text).ignore_case(true).whole_word(true);
    let same = ["Zoe", "Zoë", "ZOE\u{308}", "Zo&eacute;", r"Zo\u00eb"];
    assert_finds(ignoring("Zoe"), &same, &["Zoey"]);
    assert_finds(ignoring("zoë").lines(true), &same, &["Zoëy"]);
    assert_finds(ignoring("Lukasz Soren Nguyen Dang"), &["Łukasz Søren Nguyễn Đặng"], &["Lukasz"]);
    assert_finds(ignoring("محمد"), &["مُحَمَّد"], &["أحمد"]);
    assert_finds(ignoring("かき"), &["かき"], &["がき"]);
    assert_finds(Query::new("\u{308}").ignore_case(true), &["e\u{308}"], &["e"]);
}

#[test]
fn case_is_folded_in_any_script() {
    let ignoring = |text| Query::new(text).ignore_case(true);
    assert_finds(ignoring("zoë straße"), &["ZOË STRASSE", r"ZO\u00cb STRAẞE"], &["zoe strase"]);
    assert_finds(ignoring("Οδυσσέας İpek"), &["ΟΔΥΣΣΈΑΣ ipek"], &["Οδυσσέα ipek"]);
}

#[test]
fn a_word_is_no_part_of_a_longer_word_or_address() {
    let word = |text| Query::new(text).whole_word(true);
    let same = [
        "Write to jane@example.com.",
        "<jane@example.com>,'jane@example.com'",
        r"To:\njane@example.com",
        "mailto:jane@example.com?subject=x",
        "連絡はjane@example.comです",
        "mary.jane@example.com and jane@example.com",
    ];
    let others = [
        "mary.jane@example.com",
        "mary-jane@example.com mary+jane@example.com maryjane@example.com o'jane@example.com",
        r"mary\u002ejane@example.com \u00e9jane@example.com",
        r"jane@example.com.au jane@example.community jane@example.com\u002eau",
    ];
    assert_finds(word("jane@example.com"), &same, &others);
    assert_finds(word("Jane"), &["Jane's", "@Jane"], &["Janet", "Jane_", "Jane.Doe@example.com"]);
    assert_finds(word("Zoe"), &["Zoe"], &["Zoe\u{308}", r"Zoe\u0308", r"Zoe\\u0308"]);
    assert_finds(word("10.0.0.1"), &["at 10.0.0.1."], &["10.0.0.12", "10.0.0.1.5", "110.0.0.1"]);
}

#[test]
fn utf16_is_searched_and_what_is_not_text_is_counted() {
    let image = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\xff\xfe\x80".to_vec();
    let contents = [
        utf16("\u{feff}ZOË", u16::to_le_bytes),
        utf16("\u{feff}zoe\u{308}", u16::to_be_bytes),
        utf16(r"name: Zo\u00eb", u16::to_le_bytes),
        utf16("name: Zoë", u16::to_be_bytes),
        [&image[..], "Zoë".as_bytes()].concat(),
        [image.clone(), utf16("Zoë", u16::to_le_bytes)].concat(),
        image,
        b"Zo\xeb in Latin-1".to_vec(),
    ];
    let (found, matches) = found_in(&contents, Query::new("Zoë").ignore_case(true));
    assert_eq!((found, matches.unsearched.not_text), (vec![0, 1, 2, 3, 4, 5], 2));
}

#[test]
fn a_chunks_end_neither_hides_a_name_nor_ends_a_word() {
    let across = |text: &str, before: usize| " ".repeat((1 << 20) - before) + text;
    let contents =
        [across(r"Zo\u00eb", 5), across("Zoë", 3), across("Zoëy", 4), across(r"Zoë\u0079", 6)];
    let (found, matches) = found_in(&contents, Query::new("Zoë").whole_word(true).lines(true));
    assert_eq!((found, matches.unsearched.not_text), (vec![0, 1], 0));
}

#[test]
fn each_match_is_shown_in_its_line() {
    let long = format!("{}ZOE\u{308} {}", "ß".repeat(500), "y".repeat(500));
    let contents = [r#"{"text": "one\nDear Zo\u00eb,\nthree\nzoë again"}"#, &long];
    let (_, matches) = found_in(&contents, Query::new("Zoë").ignore_case(true).lines(true));
    assert_eq!(matches.entries[0].lines, ["Dear Zoë,", r#"zoë again"}"#]);
    let cut = format!("…{}ZOE\u{308} {}…", "ß".repeat(80), "y".repeat(79));
    assert_eq!(matches.entries[1].lines, [cut]);
}

#[test]
fn messages_sources_titles_and_labels_are_searched() {
    let (_folder, mut store, episode) = open();
    let mut provision = given();
    (provision.source_ref, provision.title) = (Some("crm:zoë".into()), Some("Zoë's file".into()));
    let entry = store.provide(episode, provision, "nothing here").unwrap();
    let message = store.message(episode, "agent", "Goodbye, Zoë.").unwrap();
    store.record(episode, |recorder| recorder.message(&unkept("agent", "Zoë, not kept"))).unwrap();
    store.label(episode, &["subject=ZOË".parse().unwrap()], &[]).unwrap();

    let found = store.search(&Query::new("zoë").ignore_case(true), &Selector::default()).unwrap();
    assert_eq!((found.entries.len(), found.unsearched.not_kept), (0, 1));
    assert_eq!([found.sources[0].place.entry_id, found.titles[0].place.entry_id], [entry; 2]);
    assert_eq!(
        (found.messages[0].place.message_id, &*found.labels[0].place.key),
        (message, "subject")
    );
}

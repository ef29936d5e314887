use std::cmp::Ordering;

use serde::{Serialize, Serializer};

use super::{Error, ErrorKind, Value};

/// A JSON object: distinct keys, kept in the order that RFC 8785 writes them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Object(Vec<(String, Value)>);

/// Order by UTF-16 code unit (RFC 8785 §3.2.3).
///
/// It is the order of UTF-8 bytes, except that U+E000–U+FFFF (lead bytes `EE`, `EF`) follow the
/// characters beyond them (`F0`–`F4`), whose surrogates are smaller.
fn utf16_order(left: &str, right: &str) -> Ordering {
    let rank = |byte: u8| if matches!(byte, 0xEE | 0xEF) { byte + 0x10 } else { byte };
    match left.bytes().zip(right.bytes()).find(|(left, right)| left != right) {
        Some((left, right)) => rank(left).cmp(&rank(right)),
        None => left.len().cmp(&right.len()),
    }
}

impl Object {
    /// An object with no members.
    pub fn new() -> Self {
        Self::default()
    }

    /// An object of `members`, in any order. A repeated key is an error.
    pub fn from_members(mut members: Vec<(String, Value)>) -> Result<Self, Error> {
        members.sort_unstable_by(|left, right| utf16_order(&left.0, &right.0));
        match members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(Error::from(ErrorKind::DuplicateKey).within(&pair[0].0)),
            None => Ok(Self(members)),
        }
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(name, _)| utf16_order(name, key))
    }

    /// Most objects are small, and most of their keys differ in length from the one sought.
    fn index_of(&self, key: &str) -> Option<usize> {
        if self.0.len() <= 16 {
            return self.0.iter().position(|(name, _)| name == key);
        }
        self.position(key).ok()
    }

    /// The value at `key`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.index_of(key).map(|index| &self.0[index].1)
    }

    /// The value at `key`, to change.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.index_of(key).map(|index| &mut self.0[index].1)
    }

    /// Sets `key`, replacing any value it had.
    pub fn insert(&mut self, key: &str, value: impl Into<Value>) {
        match self.position(key) {
            Ok(index) => self.0[index].1 = value.into(),
            Err(index) => self.0.insert(index, (key.into(), value.into())),
        }
    }

    /// Takes the value at `key` out.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.index_of(key).map(|index| self.0.remove(index).1)
    }

    /// The members, in canonical order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// Whether it has no members.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

/// Builds a [`Value::Object`](crate::json::Value::Object) from `key => value` pairs.
///
/// ```
/// let value = encoding::object! { "seats" => 5_u64, "name" => "Acme" };
/// assert_eq!(value.to_string(), r#"{"name":"Acme","seats":5}"#);
/// ```
#[macro_export]
macro_rules! object {
    () => { $crate::json::Value::Object($crate::json::Object::new()) };
    ($($key:expr => $value:expr),+ $(,)?) => {{
        let mut object = $crate::json::Object::new();
        $(object.insert($key, $value);)+
        $crate::json::Value::Object(object)
    }};
}

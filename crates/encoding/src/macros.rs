//! Declarations that the ASTP crates share.

/// Declares digests of one construction each, so that two kinds cannot be swapped.
#[doc(hidden)]
#[macro_export]
macro_rules! digest_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $crate::Digest);

        impl From<$crate::Digest> for $name {
            #[inline]
            fn from(digest: $crate::Digest) -> Self {
                Self(digest)
            }
        }

        impl From<$name> for $crate::Digest {
            #[inline]
            fn from(digest: $name) -> Self {
                digest.0
            }
        }

        impl $crate::Field for $name {
            #[inline]
            fn encode(&self, out: &mut Vec<u8>) {
                $crate::Field::encode(&self.0, out);
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::ParseError;

            #[inline]
            fn from_str(hex: &str) -> ::core::result::Result<Self, Self::Err> {
                hex.parse().map(Self)
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(&self.0, f)
            }
        }

        $crate::serde_as_text!($name, or in binary its 0, |digest| Ok($name(digest)));
    )*};
}

/// Declares a closed vocabulary: an enum that is read, written and hashed as a `STRING`.
#[doc(hidden)]
#[macro_export]
macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident { $($(#[$term_doc:meta])* $term:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`.")] $(#[$term_doc])* $term,)*
        }

        impl $name {
            /// Every term.
            pub const ALL: &[Self] = &[$(Self::$term),*];

            /// The term as it is written and hashed.
            #[inline]
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$term => $text,)*
                }
            }
        }

        impl $crate::Field for $name {
            #[inline]
            fn encode(&self, out: &mut Vec<u8>) {
                $crate::Field::encode(self.as_str(), out);
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::ParseError;

            #[inline]
            fn from_str(text: &str) -> ::core::result::Result<Self, Self::Err> {
                match text {
                    $($text => Ok(Self::$term),)*
                    _ => Err($crate::ParseError::Term(&[$($text),*])),
                }
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        $crate::serde_as_text!($name);
    };
}

//! The methods of `bool`, of `char`, of `str`, and of bytes as ASCII.

/// `char` and `u8`, which have the same ASCII methods.
mod ascii {
    pub trait Ascii {}

    impl Ascii for char {}
    impl Ascii for u8 {}
}

oxcl_macro::library! {
    #[inherent]
    impl bool for bool {
        pub fn then<T, F: FnOnce() -> T>(self, f: F) -> Option<T> { if self { Some(f()) } else { None } }
        pub fn then_some<T>(self, t: T) -> Option<T> { if self { Some(t) } else { None } }
    }

    #[inherent]
    impl<T: ascii::Ascii> Ascii for T {
        pub fn is_ascii(&self) -> bool { is_among(*self, 0, 0x7f) }
        pub fn is_ascii_digit(&self) -> bool { is_among(*self, '0', '9') }
        pub fn is_ascii_lowercase(&self) -> bool { is_among(*self, 'a', 'z') }
        pub fn is_ascii_uppercase(&self) -> bool { is_among(*self, 'A', 'Z') }
        pub fn is_ascii_alphabetic(&self) -> bool { is_letter(*self, 'z') }
        pub fn is_ascii_alphanumeric(&self) -> bool { is_letter(*self, 'z') || is_among(*self, '0', '9') }
        pub fn is_ascii_hexdigit(&self) -> bool { is_letter(*self, 'f') || is_among(*self, '0', '9') }
        pub fn is_ascii_graphic(&self) -> bool { is_among(*self, '!', '~') }
        pub fn is_ascii_control(&self) -> bool { is_among(*self, 0, 0x1f) || *self == 0x7f }
        pub fn is_ascii_whitespace(&self) -> bool { matches!(*self as u32, 9 | 10 | 12 | 13 | 32) }
        pub fn to_ascii_lowercase(&self) -> Self { lowercase(*self) }
        pub fn to_ascii_uppercase(&self) -> Self { if is_among(*self, 'a', 'z') { *self - 32 } else { *self } }
        pub fn eq_ignore_ascii_case(&self, other: &Self) -> bool { lowercase(*self) == lowercase(*other) }

        pub fn is_ascii_punctuation(&self) -> bool {
            is_among(*self, '!', '~') && !is_letter(*self, 'z') && !is_among(*self, '0', '9')
        }
    }

    #[inherent]
    impl char for char {
        pub fn is_digit(self, radix: u32) -> bool { self.to_digit(radix).is_some() }
        pub fn from_u32(code: u32) -> Option<char> { try_char(code, ' ').ok() }

        pub fn to_digit(self, radix: u32) -> Option<u32> {
            assert!(is_among(radix, 2, 36), "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive");
            let digit = if is_letter(self, 'z') { lowercase(self) as u32 - 87 } else { self as u32 - 48 };
            (digit < radix && (digit < 10 || is_letter(self, 'z'))).then_some(digit)
        }

        pub fn from_digit(digit: u32, radix: u32) -> Option<char> {
            assert!(radix <= 36, "from_digit: radix is too high (maximum 36)");
            (digit < radix).then(|| like(digit + if digit < 10 { 48u32 } else { 87u32 }, ' '))
        }

        pub fn len_utf8(self) -> usize {
            1 + (self >= 0x80) as usize + (self >= 0x800) as usize + (self >= 0x10000) as usize
        }
    }

    impl<'a> str for &'a str {
        pub fn as_bytes(self) -> &'a [u8];
        pub fn bytes(self) -> std::str::Bytes<'a> { self.as_bytes().iter().copied() }
        pub fn len(self) -> usize { self.as_bytes().len() }
        pub fn is_empty(self) -> bool { self == "" }
    }

    impl free {
        fn is_among(code: _, first: _, last: _) -> bool { code as u32 - first as u32 <= last as u32 - first as u32 }
        fn is_letter(code: _, last: char) -> bool { is_among(code as u32 | 32, 'a', last) }
        fn lowercase(code: _) -> _ { if is_among(code, 'A', 'Z') { code + 32 } else { code } }

        fn try_char(code: _, sample: char) -> Result<char, _> {
            let is_valid = code as u32 <= 0x10ffff && !is_among(code, 0xd800, 0xdfff);
            if is_valid { Ok(like(code, sample)) } else { Err(CharTryFromError(())) }
        }
    }
}

//! Writes a type's `codec` method from a derive's list of its variants and fields.

#[doc(hidden)]
#[macro_export]
macro_rules! __codec {
    (fields $version:literal, $({ $index:literal, $variant:literal, [$($case:ident)?], $({
        $field:ident, $name:literal, $member:tt, $ty:ty, $coding:ident, $pattern:pat
        $(, $default:expr)?
    })* })*) => {
        #[allow(unused, unreachable_patterns, clippy::all)]
        fn codec() -> ::core::option::Option<$crate::codec::Codec<Self>> {
            use ::core::option::Option::{None, Some};
            use $crate::__probe::{ViaHash as _, ViaNothing as _, ViaStateHash as _};
            $($(
                let mut $field = $crate::__codec!(@field $index, $name, $ty, $coding,
                    |value, hasher| (&&&$crate::__probe::Probe::<$ty>(value)).hash_field(hasher));
                $($field.default = Some(|| $default);)?
            )*)*
            let variants = ::std::vec![
                $($crate::codec::Variant::new($variant, [$($field.schema()),*])),*
            ];
            Some($crate::codec::Codec::<Self>::new(
                $crate::codec::Schema { version: $version, variants },
                |value| match *value { $(Self $(::$case)? { .. } => $index,)* },
                move |values, visitor| {
                    $($(visitor.visit(&$field, values.iter().filter_map(|value| match *value {
                        $pattern => Some($field),
                        _ => None,
                    }))?;)*)*
                    ::core::result::Result::Ok(())
                },
                move |source| {
                    $($(let mut $field = source.read(&$field)?.into_iter();)*)*
                    ::core::result::Result::Ok(source.assemble(|variant| match variant {
                        $($index => Some(Self $(::$case)? { $($member: $field.next()?),* }),)*
                        _ => None,
                    }))
                },
            ))
        }
    };
    (whole $version:literal, $derived:path) => {
        fn codec() -> ::core::option::Option<$crate::codec::Codec<Self>> {
            let field = $crate::__codec!(@field 0, "", Self, coding, <Self as $derived>::hash_state);
            let variants = ::std::vec![$crate::codec::Variant::new("", [field.schema()])];
            ::core::option::Option::Some($crate::codec::Codec::<Self>::new(
                $crate::codec::Schema { version: $version, variants },
                |_| 0,
                move |values, visitor| visitor.visit(&field, values.iter()),
                move |source| source.read(&field),
            ))
        }
    };
    (@field $variant:literal, $name:literal, $ty:ty, $coding:ident, $hash:expr) => {{
        #[allow(unused_imports)]
        use $crate::codec::probe::{
            NoCoding as _, NoDebug as _, NoDefault as _, NoEq as _, ViaBorrowed as _, ViaDebug as _,
            ViaDefault as _, ViaEq as _, ViaList as _, ViaPlain as _, ViaSerde as _,
        };
        let probe = &&&&$crate::codec::probe::TypeProbe::<$ty>(::core::marker::PhantomData);
        $crate::codec::Field::<$ty, _> {
            variant: $variant,
            name: $name,
            coding: probe.$coding(),
            hash: $hash,
            equals: probe.equals(),
            show: probe.show(),
            default: probe.fallback(),
        }
    }};
}

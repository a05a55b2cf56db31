//! Picks the widest vector instructions that the machine has, at run time.

/// Compiles a function once for each instruction set. Rust never fuses a multiply with an add, so
/// every version gives the same bits.
macro_rules! vectorised {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx512vbmi2+bmi1+bmi2+lzcnt+popcnt",
            "x86_64+avx2+bmi1+bmi2+lzcnt+popcnt",
        ))]
        $function
    };
}

pub(crate) use vectorised;

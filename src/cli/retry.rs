//! Giving a failure that comes and goes several runs to show itself in.

/// The result of the first of at most `runs` runs that `settles` the matter, or else of the last.
pub fn until<T, E>(
    runs: usize,
    mut run: impl FnMut() -> Result<T, E>,
    settles: impl Fn(&T) -> bool,
) -> Result<T, E> {
    for _ in 1..runs {
        let result = run()?;
        if settles(&result) {
            return Ok(result);
        }
    }
    run()
}

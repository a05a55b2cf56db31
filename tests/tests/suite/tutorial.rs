//! The tutorial's code is that of an example, which is compiled and run.

#[test]
fn the_tutorial_has_the_whole_arena_example() {
    let [page, example] =
        [include_str!("../../../docs/tutorial.md"), include_str!("../../../sim/examples/arena.rs")]
            .map(|text| text.replace("\r\n", "\n"));
    let blocks = page.split("```").filter_map(|block| block.strip_prefix("rust\n"));
    assert_eq!(blocks.collect::<Vec<_>>().join("\n"), example);
}

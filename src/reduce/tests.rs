use super::study::Study;

#[test]
fn no_reference_sets_off_a_fault() {
    assert_eq!(Study::of_corpus().shown_by_references(), [""; 0]);
}

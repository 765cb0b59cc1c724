//! The published JSON Schema must have exactly the keys and choices that the parsers accept.

use std::collections::BTreeSet;

use beamcheck_machines::{MODELS, OptionKind};
use rstest::rstest;
use serde_json::Value;

use super::{build, declaration, explore, proof, step_parser};
use crate::MachineSetting;

fn read_schema(pointer: &str) -> Value {
    let schema: Value =
        serde_json::from_str(include_str!("../../schema/scenario.schema.json")).unwrap();
    schema.pointer(pointer).unwrap().clone()
}

#[rstest]
#[case("", build::list_fields().chain(declaration::FIELDS).collect())]
#[case("/definitions/test", declaration::TEST_FIELDS.into())]
#[case("/definitions/proof", proof::FIELDS.into())]
#[case("/definitions/explore", explore::FIELDS.iter().copied().collect())]
#[case("/definitions/step", step_parser::list_fields().into_iter().collect())]
fn a_table_has_the_keys_of_its_parser(#[case] pointer: &str, #[case] expected: BTreeSet<&str>) {
    let properties = read_schema(&format!("{pointer}/properties"));
    let keys = properties.as_object().unwrap().keys().map(String::as_str);
    assert_eq!(BTreeSet::from_iter(keys), expected);
}

#[test]
fn every_machine_and_choice_is_listed() {
    let choices = MachineSetting::list_options().filter_map(|option| match option.kind {
        OptionKind::Choice(values) => Some((
            option.name,
            Vec::from_iter(values.iter().map(|value| value.0)),
        )),
        _ => None,
    });
    for (key, expected) in
        choices.chain([("machine", MODELS.iter().map(|model| model.name).collect())])
    {
        let values = read_schema(&format!("/properties/{key}/enum"));
        let names = values.as_array().unwrap().iter().filter_map(Value::as_str);
        assert_eq!(Vec::from_iter(names), expected);
    }
}

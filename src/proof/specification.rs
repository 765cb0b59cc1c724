//! A proof with its names resolved in one program.

use beamcheck_machines::CoverPointSet;
use num_bigint::BigUint;

use super::Proof;
use super::assignment::Assignment;
use super::input::{Input, describe_layout, parse_inputs};
use super::map::CounterexampleMap;
use super::statistics::{Feature, ProofStatistics};
use crate::expression::{self, CoverPoint, Expression, Lvalue};
use crate::formula::parse_definitions;
use crate::hazards::Allowance;
use crate::program::MappedAddress;
use crate::session::addresses;
use crate::{Error, Program, Result, SpannedText};

/// A group reports the ranges of at most this many inputs.
const MAX_BOUNDED_INPUT_COUNT: usize = 32;
/// A group reports the distances between at most this many inputs.
const MAX_PAIRED_INPUT_COUNT: usize = 4;

pub struct Specification {
    pub routine: u16,
    pub inputs: Vec<Input>,
    pub assumptions: Vec<Expression>,
    /// Those of `expect`, then one for each preserved location.
    pub postconditions: Vec<Expression>,
    pub preserved: Vec<Lvalue>,
    pub measures: Vec<Expression>,
    /// The outputs that are compared with the reference routine's.
    pub outputs: Vec<Input>,
    pub cover_points: Vec<CoverPoint>,
    /// The address of each cover point, with its bank.
    pub cover_addresses: Vec<MappedAddress>,
    pub allowances: Vec<Allowance>,
    /// The addresses of `changes`.
    pub changeable: Option<Vec<u16>>,
    pub features: Vec<Feature>,
    /// The indices of the map's inputs.
    map_axes: Option<[usize; 2]>,
    pub is_map_required: bool,
}

impl Specification {
    pub fn new(proof: &Proof, program: &Program) -> Result<Self> {
        let routine =
            (program.address(proof.routine.text())).map_err(|error| proof.routine.locate(error))?;
        let inputs = parse_inputs(&proof.inputs, program)?;
        let scope = expression::Specification {
            inputs: &describe_layout(&inputs),
            definitions: &parse_definitions(&proof.definitions, program)?,
        };
        let local_names = Vec::from_iter(proof.definitions.iter().map(|(name, _)| name.text()));
        let parse_assumption = |text: &SpannedText| {
            text.parse_with_locals(program, &local_names, |text| {
                Expression::parse_precondition(text, program, &scope)
            })
        };
        let mut cover_points = Vec::new();
        let mut parse_result = |text: &SpannedText| {
            let expression = text.parse_with_locals(program, &local_names, |text| {
                Expression::parse_postcondition(text, program, &scope, &mut cover_points)
            })?;
            if cover_points.len() > CoverPointSet::MAX_COUNT {
                return Err(text.error(format!(
                    "`reached` may name at most {} addresses",
                    CoverPointSet::MAX_COUNT
                )));
            }
            if !expression.reads_results() {
                let error = text.error(format!(
                    "`{}` reads only values from before the call",
                    text.text().trim()
                ));
                return Err(error.help(
                    "an input's name is its value on entry; `after(NAME)` is its value on return",
                ));
            }
            Ok(expression)
        };
        let mut postconditions =
            (proof.postconditions.iter().map(&mut parse_result)).collect::<Result<Vec<_>>>()?;
        let mut preserved = Vec::new();
        for text in &proof.preserved {
            let (location, name) = text.parse_lvalue(program)?;
            preserved.push(location);
            let equation = text.with_text(format!("after({name}) == before({name})"));
            postconditions.push(parse_result(&equation)?);
        }
        let measures = (proof.measures.iter().map(parse_result)).collect::<Result<_>>()?;
        let parse_allowance = |entry: &SpannedText| {
            Allowance::parse(entry.text(), program).map_err(|error| entry.locate(error))
        };
        Ok(Self {
            routine,
            assumptions: (proof.assumptions.iter().map(parse_assumption)).collect::<Result<_>>()?,
            postconditions,
            preserved,
            measures,
            outputs: parse_outputs(proof, program)?,
            cover_addresses: (cover_points.iter().map(|point| program.locate(&point.name)))
                .collect::<Result<_>>()?,
            cover_points,
            allowances: (proof.allowances.iter().map(parse_allowance)).collect::<Result<_>>()?,
            changeable: (proof.changeable.as_ref())
                .map(|areas| parse_areas(areas, program))
                .transpose()?,
            features: list_features(&inputs),
            is_map_required: proof.is_map_required,
            map_axes: choose_map_axes(proof, &inputs)?,
            inputs,
        })
    }

    /// The number of assignments, including those that an assumption excludes.
    pub fn count_assignments(&self) -> BigUint {
        self.inputs.iter().map(Input::value_count).product()
    }

    /// Whether every bit of `location` lies within one location of an input.
    pub fn is_input(&self, location: Lvalue) -> bool {
        (self.inputs.iter().flat_map(|input| &input.locations)).any(|own| own.contains(location))
    }

    pub fn input_addresses(&self) -> impl Iterator<Item = u16> {
        self.inputs.iter().flat_map(Input::addresses)
    }

    /// The assumptions, postconditions and measures.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        (self.assumptions.iter().chain(&self.postconditions)).chain(&self.measures)
    }

    #[inline]
    pub fn decode(&self, input_index: usize, assignment: &Assignment) -> i64 {
        self.inputs[input_index].decode(assignment.values()[input_index])
    }

    #[inline]
    pub fn evaluate_feature(&self, feature: Feature, assignment: &Assignment) -> i64 {
        match feature {
            Feature::Value(index) => self.decode(index, assignment),
            Feature::Distance(left, right) => {
                (self.decode(left, assignment) - self.decode(right, assignment)).abs()
            }
        }
    }

    /// The statistics of no inputs.
    pub fn create_statistics(&self) -> ProofStatistics {
        let map = (self.map_axes).map(|axes| CounterexampleMap::new(&self.inputs, axes));
        ProofStatistics::new(self.measures.len(), map)
    }
}

fn parse_outputs(proof: &Proof, program: &Program) -> Result<Vec<Input>> {
    let entries = Vec::from_iter(proof.compared.iter().map(|text| (text.clone(), None)));
    let outputs = parse_inputs(&entries, program)?;
    match &proof.reference {
        Some(reference) if outputs.is_empty() => Err((reference.routine)
            .error("`equivalent` compares no outputs")
            .help("list the registers and variables that must agree in `compare`")),
        _ => Ok(outputs),
    }
}

fn parse_areas(areas: &[SpannedText], program: &Program) -> Result<Vec<u16>> {
    let mut all = Vec::new();
    for area in areas {
        let (start, length) = area.text().split_once(':').unwrap_or((area.text(), "1"));
        let span = (program.address(start))
            .and_then(|start| addresses(start, program.address(length)?.into()));
        all.extend(span.map_err(|error| area.locate(error))?);
    }
    Ok(all)
}

fn list_varying_inputs(inputs: &[Input]) -> Vec<usize> {
    Vec::from_iter((0..inputs.len()).filter(|&index| inputs[index].value_count() > 1))
}

fn list_features(inputs: &[Input]) -> Vec<Feature> {
    let varying = list_varying_inputs(inputs);
    let bounded = varying.iter().take(MAX_BOUNDED_INPUT_COUNT);
    let mut features = Vec::from_iter(bounded.map(|&index| Feature::Value(index)));
    for (count, &right) in varying.iter().enumerate().take(MAX_PAIRED_INPUT_COUNT) {
        features.extend((varying[..count].iter()).map(|&left| Feature::Distance(left, right)));
    }
    features
}

/// The inputs that `proof` names, or else two that vary.
fn choose_map_axes(proof: &Proof, inputs: &[Input]) -> Result<Option<[usize; 2]>> {
    let Some([across, down]) = &proof.map_axes else {
        return match (&list_varying_inputs(inputs)[..], proof.is_map_required) {
            (&[across, down], _) | (&[across, down, ..], true) => Ok(Some([across, down])),
            (_, true) => Err(Error::new("a map needs two inputs that vary")),
            (_, false) => Ok(None),
        };
    };
    let find_input = |text: &SpannedText| {
        let (name, names) = (text.text().trim(), inputs.iter().map(|input| &*input.name));
        (names
            .clone()
            .position(|known| known.eq_ignore_ascii_case(name)))
        .ok_or_else(|| text.locate(Error::unknown("input", name, names)))
    };
    match [find_input(across)?, find_input(down)?] {
        [first, second] if first == second => Err(down.error("a map needs two different inputs")),
        axes => Ok(Some(axes)),
    }
}

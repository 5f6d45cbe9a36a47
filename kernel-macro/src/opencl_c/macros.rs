//! C's macros, as far as a signature needs them.

use std::collections::HashMap;
use std::rc::Rc;

use super::Problem;
use super::lexer::{Token, split_list};

/// The most tokens that macros may make or pass on in one file.
const MOST_STEPS: usize = 1_000_000;
const DEEPEST: usize = 200;
/// Ends the name of a macro whose meaning is not known here. No token of C has it.
pub(super) const DOUBT: char = '?';

#[derive(Clone)]
struct Definition {
    /// `None` if it takes no arguments. `...` is `__VA_ARGS__`.
    parameters: Option<Vec<Rc<str>>>,
    body: Vec<Token>,
}

impl Definition {
    fn same_as(&self, other: &Self) -> bool {
        self.parameters == other.parameters && self.body.iter().map(|t| &t.text).eq(other.body.iter().map(|t| &t.text))
    }
}

#[derive(Clone)]
enum State {
    Defined(Rc<Definition>),
    /// Defined under a condition that only the driver can decide. If it is used at all, this is its meaning.
    Perhaps(Rc<Definition>),
    /// It has several meanings, between which the driver decides.
    Doubtful,
}

#[derive(Default)]
pub(super) struct Macros {
    states: HashMap<Rc<str>, State>,
    steps: usize,
}

impl Macros {
    /// Takes what follows `#define`. It is `certain` unless it stands under a condition that is not decided.
    pub fn define(&mut self, name: &Token, rest: &[Token], certain: bool) -> Result<(), Problem> {
        let definition = match rest {
            [open, after @ ..] if open.is("(") && open.adjacent => {
                let Some((list, used)) = split_list(after.iter()) else {
                    return open.at.problem("this `(` is never closed");
                };
                let name = |part: &Vec<Token>| {
                    Some(part.first()?).map(|t| if t.is(".") { "__VA_ARGS__".into() } else { t.text.clone() })
                };
                Definition { parameters: Some(list.iter().filter_map(name).collect()), body: after[used..].to_vec() }
            }
            _ => Definition { parameters: None, body: rest.to_vec() },
        };
        let state = match self.states.get(&name.text) {
            _ if certain => State::Defined(definition.into()),
            None => State::Perhaps(definition.into()),
            Some(old @ (State::Defined(known) | State::Perhaps(known))) if known.same_as(&definition) => old.clone(),
            Some(_) => State::Doubtful,
        };
        self.states.insert(name.text.clone(), state);
        Ok(())
    }

    pub fn undefine(&mut self, name: &Token, certain: bool) {
        if let Some(State::Defined(known) | State::Perhaps(known)) = self.states.get(&name.text).cloned() {
            self.states.insert(name.text.clone(), State::Perhaps(known));
        }
        if certain {
            self.states.remove(&name.text);
        }
    }

    /// Whether the source itself may have defined a macro.
    pub fn has(&self, name: &str) -> bool {
        self.states.contains_key(name)
    }

    /// Whether a macro is defined, or `None` if only the driver knows.
    pub fn is_defined(&self, name: &str) -> Option<bool> {
        const DRIVERS: [&str; 9] = ["__", "cl_", "cles_", "CL_", "CLK_", "FP_", "FLT_", "DBL_", "M_"];
        let is_limit = name.ends_with("_MAX") || name.ends_with("_MIN") || ["NULL", "NAN", "INFINITY"].contains(&name);
        match self.states.get(name) {
            Some(State::Defined(_)) => Some(true),
            Some(_) => None,
            None if name == "__OPENCL_VERSION__" => Some(true),
            None if ["__cplusplus", "__CUDACC__", "__CUDA_ARCH__"].contains(&name) => Some(false),
            None if is_limit || DRIVERS.iter().any(|prefix| name.starts_with(prefix)) => None,
            None => Some(false),
        }
    }

    pub fn expand(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, Problem> {
        self.expand_within(tokens, &mut Vec::new(), 0)
    }

    /// `active` are the macros whose bodies these tokens are in, which are not expanded again.
    fn expand_within(
        &mut self,
        mut input: Vec<Token>,
        active: &mut Vec<Rc<str>>,
        depth: usize,
    ) -> Result<Vec<Token>, Problem> {
        // The next token is the last, so that a body can be put back in front. Each body ends at a known height.
        input.reverse();
        let (mut output, mut heights) = (Vec::new(), Vec::new());
        let inherited = active.len();
        while let Some(token) = input.pop() {
            while heights.pop_if(|height| *height > input.len()).is_some() {
                active.pop();
            }
            let definition = match self.states.get(&token.text) {
                Some(State::Defined(known) | State::Perhaps(known)) if !active.contains(&token.text) => known.clone(),
                Some(State::Doubtful) => {
                    output.push(Token { text: format!("{}{DOUBT}", token.text).into(), ..token });
                    continue;
                }
                _ => {
                    output.push(token);
                    continue;
                }
            };
            let mut arguments = Vec::new();
            if definition.parameters.is_some() {
                let list =
                    input.last().filter(|next| next.is("(")).and_then(|_| split_list(input.iter().rev().skip(1)));
                self.steps +=
                    list.as_ref().map_or(input.len() * usize::from(input.last().is_some_and(|t| t.is("("))), |l| l.1);
                if let Some((list, used)) = list {
                    input.truncate(input.len() - used - 1);
                    arguments = list;
                }
            }
            if self.steps > MOST_STEPS || depth + active.len() > DEEPEST {
                return token.at.problem(format!("the macros here grow past {MOST_STEPS} tokens or {DEEPEST} levels"));
            }
            if definition.parameters.is_some() && arguments.is_empty() {
                output.push(token);
                continue;
            }
            while heights.pop_if(|height| *height > input.len()).is_some() {
                active.pop();
            }
            let body = self.substitute(&token, &definition, arguments, active, depth)?;
            heights.push(input.len());
            active.push(token.text);
            input.extend(body.into_iter().rev());
        }
        active.truncate(inherited);
        Ok(output)
    }

    /// A macro's body with its arguments put in, at the place of the `call`.
    fn substitute(
        &mut self,
        call: &Token,
        definition: &Definition,
        mut arguments: Vec<Vec<Token>>,
        active: &mut Vec<Rc<str>>,
        depth: usize,
    ) -> Result<Vec<Token>, Problem> {
        let (parameters, body) = (definition.parameters.as_deref().unwrap_or_default(), &definition.body);
        let here = |text: Rc<str>| Token { text, at: call.at.clone(), adjacent: false };
        while arguments.len() > parameters.len().max(1) {
            let extra = arguments.pop().unwrap_or_default();
            arguments
                .last_mut()
                .into_iter()
                .for_each(|last| last.extend([here(",".into())].into_iter().chain(extra.clone())));
            self.steps += extra.len();
            if self.steps > MOST_STEPS {
                return call.at.problem("this macro has too many arguments");
            }
        }
        let (mut output, mut left_is_empty): (Vec<Token>, _) = (Vec::new(), true);
        for (index, token) in body.iter().enumerate().filter(|(_, token)| !token.is("##") && !token.is("#")) {
            let before = |text| index > 0 && body[index - 1].is(text);
            let pasted = before("##") || body.get(index + 1).is_some_and(|next| next.is("##"));
            let argument = parameters
                .iter()
                .position(|name| *name == token.text)
                .map(|at| arguments.get(at).cloned().unwrap_or_default());
            let mut piece = match argument {
                Some(_) if before("#") => vec![here("\"\"".into())],
                Some(argument) if pasted => argument,
                Some(argument) => self.expand_within(argument, active, depth + 1)?,
                None => vec![here(token.text.clone())],
            };
            let is_empty = piece.is_empty();
            if before("##")
                && !left_is_empty
                && !is_empty
                && let Some(left) = output.last_mut()
            {
                left.text = format!("{}{}", left.text, piece.remove(0).text).into();
                self.steps += left.text.len();
            }
            left_is_empty = is_empty && (left_is_empty || !before("##"));
            self.steps += piece.len() + 1;
            if self.steps > MOST_STEPS {
                return call.at.problem(format!("the macros here grow past {MOST_STEPS} tokens"));
            }
            output.extend(piece);
        }
        Ok(output)
    }
}

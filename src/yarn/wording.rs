//! Diagnostics about a submit line, put in the line's own options.

use super::{keys, line::SubmitLine};
use crate::{
    diagnostic::{Diagnostic, Edit, Origin},
    render::shell::quote,
    role::Manager,
};

impl SubmitLine {
    /// A `-D` for a key that `-ytm` sets would be refused as a contradiction.
    pub fn reworded(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let mut is_about_line = false;
        for place in diagnostic.places.iter_mut().filter(|p| p.origin == Origin::CommandLine) {
            is_about_line = true;
            let key = place.text.trim_start_matches("-D ").split('=').next().unwrap_or_default();
            // The text of a pair may be masked further than the line's.
            match self.written.get(key).map(|written| (written, self.pair_option(key))) {
                Some((_, Some(option))) => place.text = place.text.replacen("-D", option, 1),
                Some((written, None)) => place.text = written.clone(),
                None => place.text = self.old_heap_for(key).unwrap_or(&place.text).clone(),
            }
        }
        let is_free = diagnostic.help.is_none();
        let Some(fix) = diagnostic.fix.as_mut().filter(|_| is_free) else { return diagnostic };
        let mut options = Vec::new();
        fix.edits.retain(|edit| match edit {
            Edit::Set { key, value, .. } if is_about_line || self.written.contains_key(key) => {
                options.push(self.option_for(key, value));
                false
            }
            _ => true,
        });
        let effect = diagnostic.fix.take_if(|fix| fix.edits.is_empty()).map(|fix| fix.effect);
        options.extend(effect.filter(|text| !text.is_empty()).map(|text| format!("   # {text}")));
        diagnostic.help = diagnostic.help.or((!options.is_empty()).then(|| options.join(" ")));
        diagnostic
    }

    /// `-D` or `-yD`, where one of them set `key`.
    fn pair_option(&self, key: &str) -> Option<&str> {
        self.written.get(key)?.split(' ').next().filter(|option| option.ends_with('D'))
    }

    fn old_heap_for(&self, key: &str) -> Option<&String> {
        let own = Manager::BOTH.map(keys::of).into_iter().find(|own| own.process.name == key)?;
        self.written.get(own.old_heap.name).or(self.written.get(own.old_heap_mb.name))
    }

    fn option_for(&self, key: &str, value: &str) -> String {
        match (self.written.get(key).and_then(|text| text.split(' ').next()), self.pair_option(key))
        {
            (Some(option), None) => format!("{option} {}", quote(value)),
            (_, pair) => format!("{} {}", pair.unwrap_or("-D"), quote(&format!("{key}={value}"))),
        }
    }
}

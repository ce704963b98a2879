//! `larsen export`.

use super::Session;
use crate::args::{ExportArgs, Format};
use crate::failure::{Failure, Result};

impl Session<'_> {
    pub fn export(&mut self, args: &ExportArgs) -> Result<()> {
        crate::outputs::check(&[Some(&args.output)], &[&args.path])?;
        let path = args.estimate.apply(&args.position.path_of(&larsen::Saved::load(&args.path)?)?);
        let [at] = args.position.required_on(&path)?[..] else {
            return Err(Failure::Usage("a model has one position; give a single value".into()));
        };
        let model = path.at(at)?;
        if self.write(&[(Some(&args.output), &model.to_path())])? && self.format == Format::Table {
            self.print_selected(&path, at)?;
        }
        Ok(())
    }
}

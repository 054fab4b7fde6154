//! An option holds for every file of a call, so advice for one file must also suit the others.
//!
//! The right readings of a file are the one that it has now, and those that its own advice gives. Advice suits the
//! file if it gives one of these. If it leaves the file refused, it must change nothing in one of them, since the rows
//! that it drops would be hidden from the next error.

use super::{
    Call, Piece,
    whole_file::{MAX_TRIED_BYTES, Outcome},
};
use crate::{
    advice::Advice,
    error::{Error, Result},
    tsv::bytes::source::Source,
};

impl Call<'_> {
    /// Keeps the `pieces` that suit every file, as they do the one at `mended`. If that leaves none, gives the words that
    /// the error must add.
    pub(super) fn keep_suiting(&self, pieces: &mut Vec<Piece>, mended: Option<&str>) -> Result<String> {
        if pieces.is_empty() {
            return Ok(String::new());
        }
        let mut bytes = 0;
        for path in self.paths.iter().filter(|path| Some(path.as_str()) != mended) {
            self.host.check_interrupt()?;
            let source = match Source::new(self.host, path.clone(), self.resources) {
                Ok((source, _)) => source,
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                // No advice can make the call read it.
                Err(_) => continue,
            };
            bytes += source.size;
            if bytes > MAX_TRIED_BYTES {
                pieces.clear();
                return Ok("; the other files are too large to try advice on, so to get some, read fewer".into());
            }
            *pieces = self.suiting(&source, std::mem::take(pieces))?;
            if pieces.is_empty() {
                return Ok(format!("; what would mend this may misread {path}, so read the files apart"));
            }
        }
        Ok(String::new())
    }

    fn suiting(&self, source: &Source, pieces: Vec<Piece>) -> Result<Vec<Piece>> {
        let now = self.try_file(source, &[])?;
        let mut own = match &now {
            Outcome { refusal: Some(refusal), .. } => {
                self.mending(source, refusal)?.into_iter().map(|piece| piece.advice).collect()
            }
            Outcome { shape: None, .. } => return Ok(pieces),
            _ => Vec::new(),
        };
        // A table of text cannot show that it has no header.
        if now.refusal.is_none() && !now.has_proven_header && self.options.header.is_none() {
            own.push(Advice::new("", "header", false));
        }
        let mut suiting = Vec::new();
        for piece in pieces {
            let is_own = own.iter().any(|own| own.options == piece.advice.options);
            if is_own || self.suits(source, &piece.advice, &now, &own)? {
                suiting.push(piece);
            }
        }
        Ok(suiting)
    }

    fn suits(&self, source: &Source, piece: &Advice, now: &Outcome, own: &[Advice]) -> Result<bool> {
        let after = self.try_file(source, &[piece])?;
        if now.shape.is_some() && after.shape == now.shape {
            return Ok(true);
        }
        for own in own {
            let Some(right) = self.try_file(source, &[own])?.shape else { continue };
            let is_right = match after.refusal {
                None => after.shape == Some(right),
                Some(_) => {
                    after.shape.as_ref().is_none_or(|shape| shape.rows <= right.rows)
                        && self.try_file(source, &[own, piece])?.shape == Some(right)
                }
            };
            if is_right {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

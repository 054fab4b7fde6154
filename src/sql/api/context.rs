//! The connection on whose behalf a callback runs.

use libduckdb_sys::v2 as sys;

use super::{Failure, callback::RawContext, handle::lend, values::DuckValue};
use crate::value::Value;

/// Lent for one callback, on its thread.
pub struct Context(RawContext);

impl Context {
    /// # Safety
    ///
    /// The result must not outlive the callback that was given `raw`.
    pub(super) unsafe fn new(raw: RawContext) -> Self {
        Self(raw)
    }

    pub(super) fn raw(&self) -> RawContext {
        self.0
    }

    /// What makes types, values and functions. It lives as long as the context.
    pub(super) fn factory(&self) -> Result<sys::duckdb_v2_factory_handle, Failure> {
        // SAFETY: the context is alive.
        unsafe { get!(duckdb_v2_context_get_factory(self.0)) }
    }

    pub fn setting(&self, name: &str) -> Result<Value, Failure> {
        let mut value = std::ptr::null_mut();
        // SAFETY: the config lives as long as the context, and the value is ours.
        let value = unsafe {
            let config = get!(duckdb_v2_context_get_config(self.0))?;
            get!(duckdb_v2_config_get_option_value(config, &lend(name), &raw mut value))?;
            DuckValue::own(value)
        };
        value.to_value(self)
    }

    pub fn log_warning(&self, message: &str) -> Result<(), Failure> {
        let level = sys::DUCKDB_V2_LOG_LEVEL::DUCKDB_V2_LOG_LEVEL_WARNING;
        // SAFETY: the context is alive, and the texts are copied.
        unsafe { call!(duckdb_v2_context_log(self.0, level, &lend(""), &lend(message))) }
    }
}

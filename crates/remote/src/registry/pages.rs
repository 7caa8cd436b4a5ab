//! Lists that a registry gives in pages.

use super::client::{Client, NO_REPOSITORY};
use super::manifests::MAX_MANIFEST_SIZE;
use crate::http::Request;
use scratchkit_common::{Result, bail, ensure};
use serde_json::Value;
use std::collections::HashSet;
use url::Url;

const MAX_PAGES: usize = 1000;
const MAX_ITEMS: usize = 1_000_000;

impl Client<'_> {
    /// The items under `key` on every page, or `None` if the registry offers no such list.
    pub(super) fn list(&self, mut url: Url, key: &str) -> Result<Option<Vec<Value>>> {
        let (mut items, mut seen) = (Vec::new(), HashSet::new());
        loop {
            let is_first = seen.is_empty();
            let response = self.send(&Request::get(url.clone()))?;
            if is_first && matches!(response.status(), 400..=406 | 501) {
                return Ok(None);
            }
            let mut response = response.success(NO_REPOSITORY)?;
            let mut page: Value = serde_json::from_slice(&response.read_all(MAX_MANIFEST_SIZE)?).unwrap_or_default();
            match page.get_mut(key).map(Value::take) {
                Some(Value::Array(more)) => items.extend(more),
                // Go writes an empty list so.
                Some(Value::Null) => {}
                _ if is_first => return Ok(None),
                _ => bail!(response.fault("a page of the list is not valid")),
            }
            seen.insert(url);
            let Some(next) = response.next_page() else { return Ok(Some(items)) };
            ensure!(!seen.contains(&next), response.fault("the pages of the list go in a circle"));
            ensure!(self.may_entrust(&next), response.fault("the next page of the list has no TLS"));
            ensure!(
                seen.len() < MAX_PAGES && items.len() < MAX_ITEMS,
                response.fault(format!("the list is longer than the limit of {MAX_PAGES} pages or {MAX_ITEMS} items"))
            );
            url = next;
        }
    }
}

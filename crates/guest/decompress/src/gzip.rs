//! gzip, through the reader of our `tar`.

use crate::{other_data, print};
use scratchkit_bare::report::Outcome;
use scratchkit_tools::tar::stream::{Input, Raw, not_gzip};

pub fn pour(input: Raw<'_>, buffer: &mut [u8]) -> Outcome {
    let mut input = Input::over(input, true);
    // The file starts as gzip does, so it is a later part that does not.
    while let count @ 1.. = input.fill(buffer).map_err(|said| if said == not_gzip() { other_data() } else { said })? {
        print(&buffer[..count])?;
    }
    Ok(())
}

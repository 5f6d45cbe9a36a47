//! What the examples share: reporting errors, and opening and saving pictures.
#![allow(dead_code, reason = "each example uses its own part")]

use std::path::Path;
use std::process::ExitCode;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Prints an error as a sentence, which returning it from `main` does not.
pub fn exit_code(result: Result) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

/// Opens a PNG or JPEG, whatever its name says, and turns it upright as a viewer would.
pub fn open_picture(path: &Path) -> Result<DynamicImage> {
    let open = || -> ImageResult<DynamicImage> {
        let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
        let orientation = decoder.orientation()?;
        let mut picture = DynamicImage::from_decoder(decoder)?;
        picture.apply_orientation(orientation);
        Ok(picture)
    };
    Ok(open().map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}

/// Saves a picture as a PNG or JPEG, by the name's extension.
pub fn save_picture(picture: impl Into<DynamicImage>, path: &Path) -> Result {
    let format = ImageFormat::from_path(path).ok().filter(ImageFormat::writing_enabled);
    let format = format.ok_or_else(|| format!("{} must end in .png or .jpg", path.display()))?;
    let saved = picture.into().save_with_format(path, format);
    Ok(saved.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}

//! Two dense layers, trained by gradient descent with momentum. Everything stays on the device.

use oxcl::prelude::*;
use oxcl::{Result, algo};

use crate::data::{CLASSES, Digit, PIXELS};

const HIDDEN: usize = 48;
const MOMENTUM: f32 = 0.9;

/// Digits on the device, one in each row.
pub struct Batch {
    pixels: Buffer<f32>,
    labels: Buffer<u8>,
}

impl Batch {
    pub fn upload(device: &Device, digits: &[Digit]) -> Result<Self> {
        let (pixels, labels): (Vec<_>, Vec<_>) = digits.iter().map(|digit| (digit.pixels, digit.label)).unzip();
        Ok(Self { pixels: device.upload(&pixels)?.into_flattened(), labels: device.upload(&labels)? })
    }
}

/// Numbers to learn, each with the speed at which it is moving.
struct Parameters {
    values: Buffer<f32>,
    speeds: Buffer<f32>,
}

#[kernel]
fn descend(gradient: &[f32], rate: f32, value: &mut f32, speed: &mut f32) {
    *speed = MOMENTUM * *speed - rate * gradient[global_id(0)];
    *value += *speed;
}

impl Parameters {
    fn new(device: &Device, values: &[f32]) -> Result<Self> {
        Ok(Self { values: device.upload(values)?, speeds: device.zeros(values.len())? })
    }

    fn descend(&mut self, gradient: &Buffer<f32>, rate: f32) -> Result<()> {
        descend(gradient, rate, &mut self.values, &mut self.speeds).enqueue(gradient.device(), ..).map(drop)
    }
}

struct Layer {
    /// Inputs by outputs.
    shape: [usize; 2],
    weights: Parameters,
    biases: Parameters,
    /// No output is below this. Zero makes the layer a rectifier.
    floor: f32,
}

#[kernel]
fn activate(biases: &[f32], floor: f32, output: &mut f32) {
    *output = (*output + biases[global_id(0)]).max(floor);
}

impl Layer {
    fn new(device: &Device, shape: [usize; 2], floor: f32, random: &mut fastrand::Rng) -> Result<Self> {
        let spread = (6.0 / shape[0] as f32).sqrt();
        let weights: Vec<_> = (0..shape[0] * shape[1]).map(|_| spread * (2.0 * random.f32() - 1.0)).collect();
        let (weights, biases) = (Parameters::new(device, &weights)?, Parameters::new(device, &vec![0.0; shape[1]])?);
        Ok(Self { shape, weights, biases, floor })
    }

    fn forward(&self, input: &Buffer<f32>) -> Result<Buffer<f32>> {
        let ([inputs, outputs], rows) = (self.shape, input.len() / self.shape[0]);
        let mut output = algo::matmul(input, [rows, inputs], &self.weights.values, self.shape)?;
        activate(&self.biases.values, self.floor, &mut output).enqueue(input.device(), [outputs, rows])?;
        Ok(output)
    }

    /// The gradient of the loss at the input, from `error`, its gradient at the output.
    fn backward(&self, error: &Buffer<f32>) -> Result<Buffer<f32>> {
        let ([inputs, outputs], rows) = (self.shape, error.len() / self.shape[1]);
        algo::matmul(error, [rows, outputs], &algo::transpose(&self.weights.values, self.shape)?, [outputs, inputs])
    }

    fn learn(&mut self, input: &Buffer<f32>, error: &Buffer<f32>, rate: f32) -> Result<()> {
        let ([inputs, outputs], rows) = (self.shape, input.len() / self.shape[0]);
        let (columns, ones) = (algo::transpose(input, [rows, inputs])?, input.device().filled(1.0, rows)?);
        self.weights.descend(&algo::matmul(&columns, [inputs, rows], error, [rows, outputs])?, rate)?;
        self.biases.descend(&algo::matmul(&ones, [1, rows], error, [rows, outputs])?, rate)
    }
}

#[device]
fn highest(scores: [f32; CLASSES]) -> f32 {
    scores.into_iter().fold(f32::NEG_INFINITY, f32::max)
}

#[device]
fn softmax(scores: [f32; CLASSES]) -> [f32; CLASSES] {
    let top = highest(scores);
    let weights = scores.map(|score| (score - top).exp());
    let total: f32 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

/// Turns a row's scores into the gradient of its cross-entropy.
#[kernel]
fn score_errors(labels: &[u8], scores: &mut [f32; CLASSES]) {
    *scores = softmax(*scores);
    scores[usize::from(labels[global_id(0)])] -= 1.0;
}

pub struct Network {
    hidden: Layer,
    output: Layer,
}

impl Network {
    pub fn new(device: &Device, random: &mut fastrand::Rng) -> Result<Self> {
        let hidden = Layer::new(device, [PIXELS, HIDDEN], 0.0, random)?;
        Ok(Self { hidden, output: Layer::new(device, [HIDDEN, CLASSES], f32::NEG_INFINITY, random)? })
    }

    /// Takes one step, without waiting for it.
    pub fn learn(&mut self, batch: &Batch, rate: f32) -> Result<()> {
        let device = batch.pixels.device();
        let hidden = self.hidden.forward(&batch.pixels)?;
        let mut error = self.output.forward(&hidden)?;
        score_errors(&batch.labels, &mut error.chunks_mut()?).enqueue(device, ..)?;
        let mut hidden_error = self.output.backward(&error)?;
        compute!(|i| hidden_error[i] *= f32::from(hidden[i] > 0.0)).enqueue(device, ..)?;
        self.output.learn(&hidden, &error, rate)?;
        self.hidden.learn(&batch.pixels, &hidden_error, rate)
    }

    fn scores(&self, batch: &Batch) -> Result<Buffer<[f32; CLASSES]>> {
        self.output.forward(&self.hidden.forward(&batch.pixels)?)?.into_chunks()
    }

    /// The mean cross-entropy.
    pub fn loss(&self, batch: &Batch) -> Result<f32> {
        let scores = self.scores(batch)?;
        let rows = algo::iter(&scores).zip(&batch.labels);
        let losses = rows.map(device_fn!(|(scores, label)| -softmax(scores)[usize::from(label)].ln()));
        Ok(losses.sum()? / scores.len() as f32)
    }

    /// In how many rows the right digit has the highest score.
    pub fn count_correct(&self, batch: &Batch) -> Result<usize> {
        let scores = self.scores(batch)?;
        let rows = algo::iter(&scores).zip(&batch.labels);
        rows.filter(device_fn!(|(scores, label)| {
            let top = highest(scores);
            scores.into_iter().position(|score| score == top) == Some(usize::from(label))
        }))
        .count()
    }
}

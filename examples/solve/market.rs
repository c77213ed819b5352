//! Reads a symmetric matrix from a Matrix Market file, through `sprs`.

use crate::support::Result;
use sprs::io::read_matrix_market_from_bufread as parse;
use sprs::num_kinds::Pattern;
use std::collections::BTreeMap;
use std::path::Path;

type Triplet = (usize, usize, f64);

/// Gives the number of rows, and the entries of both triangles.
pub(crate) fn read(path: &Path) -> Result<(usize, Vec<Triplet>)> {
    let bytes = std::fs::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let mut lines = (1..).zip(lines).filter(|(_, line)| !line.is_empty());

    let header = lines.next().unwrap_or((1, "")).1.to_lowercase();
    let header: Vec<&str> = header.split_whitespace().collect();
    let [
        "%%matrixmarket",
        "matrix",
        "coordinate",
        field @ ("real" | "integer" | "pattern"),
        symmetry @ ("general" | "symmetric"),
    ] = header[..]
    else {
        return Err("the first line must be `%%MatrixMarket matrix coordinate`, then `real`, \
                    `integer` or `pattern`, then `symmetric` or `general`"
            .into());
    };
    let mut lines = lines.filter(|(_, line)| !line.starts_with('%'));
    let (number, size) = lines.next().ok_or("the file ends before the matrix's size")?;
    let entries: Vec<(usize, &str)> = lines.collect();
    let n = match size.split_whitespace().map(str::parse).collect::<Vec<_>>()[..] {
        [Ok(rows), Ok(columns), _] if rows != columns || rows == 0 => {
            Err(format!("the matrix is {rows} × {columns}, but must be square and not empty"))
        }
        [_, _, Ok(count)] if count != entries.len() => {
            Err(format!("line {number} announces {count} entries, but {} follow", entries.len()))
        }
        [Ok(rows), _, Ok(count)] if count < rows => {
            Err(format!("{count} entries cannot fill the diagonal of {rows} rows"))
        }
        [Ok(rows), Ok(_), Ok(_)] => Ok(rows),
        _ => Err(format!("line {number} is `{size}`, and not the rows, columns and entries")),
    }?;

    let mut matrix = BTreeMap::new();
    for ((row, column, value), (number, line)) in
        triplets(field, &entries)?.into_iter().zip(entries)
    {
        if row >= n || column >= n {
            return Err(
                format!("line {number}, `{line}`, lies outside the {n} × {n} matrix").into()
            );
        }
        *matrix.entry((row, column)).or_insert(0.0) += value;
    }
    Ok((n, both_triangles(&matrix, symmetry == "symmetric")?))
}

/// One triplet for each line. `sprs` gets the largest shape, as it panics at an entry outside it.
fn triplets(field: &str, entries: &[(usize, &str)]) -> Result<Vec<Triplet>> {
    let (kind, most) = (field.replace("integer", "real"), usize::MAX);
    let mut text = format!("%%MatrixMarket matrix coordinate {kind} general\n");
    text += &format!("{most} {most} {}", entries.len());
    text.extend(entries.iter().flat_map(|&(_, line)| ["\n", line]));

    let mut unread = text.as_bytes();
    let triplets = match field {
        "pattern" => parse::<Pattern, usize, _>(&mut unread)
            .map(|matrix| matrix.triplet_iter().map(|(_, (i, j))| (i, j, 1.0)).collect()),
        _ => parse::<f64, usize, _>(&mut unread)
            .map(|matrix| matrix.triplet_iter().map(|(&value, (i, j))| (i, j, value)).collect()),
    };
    triplets.map_err(|_| {
        let (number, line) =
            entries[entries.len() - 1 - String::from_utf8_lossy(unread).lines().count()];
        let value = if field == "pattern" { "" } else { ", and a number" };
        format!("line {number} is `{line}`, and not a row and a column from 1 up{value}").into()
    })
}

/// Mirrors the entries that a symmetric file leaves out, and makes sure that the others agree.
fn both_triangles(matrix: &BTreeMap<(usize, usize), f64>, mirrors: bool) -> Result<Vec<Triplet>> {
    let mut triplets = Vec::new();
    for (&(i, j), &value) in matrix {
        triplets.push((i, j, value));
        let opposite = matrix.get(&(j, i)).copied();
        if mirrors && opposite.is_none() {
            triplets.push((j, i, value));
        } else if let opposite = opposite.unwrap_or(0.0)
            && (value - opposite).abs() > 1e-8 * diagonal_scale(matrix, i, j)
        {
            let (i, j) = (i + 1, j + 1);
            let values = format!("{value} at ({i}, {j}), but {opposite} at ({j}, {i})");
            return Err(format!("the matrix must be symmetric, and has {values}").into());
        }
    }
    Ok(triplets)
}

/// What bounds an entry of a definite matrix, and so the rounding errors of its assembly.
fn diagonal_scale(matrix: &BTreeMap<(usize, usize), f64>, i: usize, j: usize) -> f64 {
    [i, j].map(|k| matrix.get(&(k, k)).map_or(0.0, |value| value.abs().sqrt())).iter().product()
}

//! A breadth-first search that the device runs by itself: each level's launch takes its size from a
//! buffer, and levels follow one another until one is empty.
//!
//! `cargo run --release --example bfs [side of the map]`

mod support;

use anykern::prelude::*;
use std::collections::VecDeque;
use std::time::Instant;

const UNSEEN: u32 = u32::MAX;

/// The vertices that `v` leads to are `edges[starts[v]..starts[v + 1]]`.
struct Graph {
    starts: Vec<u32>,
    edges: Vec<u32>,
}

/// Appends the unseen neighbours of `queue[at]` to the queue.
#[device]
fn visit(
    at: usize,
    (starts, edges): (&[u32], &[u32]),
    depths: &[Atomic<u32>],
    queue: &mut [u32],
    end: &Atomic<u32>,
) {
    let vertex = queue[at] as usize;
    let depth = depths[vertex].load() + 1;
    for &next in &edges[starts[vertex] as usize..starts[vertex + 1] as usize] {
        if depths[next as usize].compare_exchange(UNSEEN, depth).is_ok() {
            queue[end.fetch_add(1) as usize] = next;
        }
    }
}

/// One thread for each vertex of the level that starts at `queue[first[0]]`.
#[kernel]
fn expand(
    t: Thread,
    first: &[u32],
    starts: &[u32],
    edges: &[u32],
    depths: &[Atomic<u32>],
    queue: &mut [u32],
    end: &[Atomic<u32>],
) {
    visit(first[0] as usize + t.index(), (starts, edges), depths, queue, &end[0]);
}

/// What was appended is the next level.
#[kernel]
fn advance(end: &u32, first: &mut u32, count: &mut u32) {
    *first += *count;
    *count = end - *first;
}

/// As `expand`, for a host that keeps track of the levels itself.
#[kernel]
fn expand_from(
    t: Thread,
    first: u32,
    starts: &[u32],
    edges: &[u32],
    depths: &[Atomic<u32>],
    queue: &mut [u32],
    end: &[Atomic<u32>],
) {
    visit(first as usize + t.index(), (starts, edges), depths, queue, &end[0]);
}

/// A square map of streets, with about one crossing in five closed. Such a graph has many small levels.
fn streets(side: usize) -> Graph {
    let is_open = |v: usize| {
        v < side || !anykern::random::philox4x32([v as u32, 0, 0, 0], [0; 2])[0].is_multiple_of(5)
    };
    let mut graph = Graph { starts: vec![0], edges: Vec::new() };
    let open: Vec<bool> = (0..side * side).map(is_open).collect();
    for v in 0..side * side {
        let (x, y) = (v % side, v / side);
        let around = [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)];
        let around = around.into_iter().filter(|&(x, y)| x < side && y < side);
        graph
            .edges
            .extend(around.map(|(x, y)| (y * side + x) as u32).filter(|&w| open[w as usize]));
        graph.starts.push(graph.edges.len() as u32);
    }
    graph
}

/// The depths before a search from vertex 0.
fn unsearched(vertices: usize) -> Vec<u32> {
    [vec![0], vec![UNSEEN; vertices - 1]].concat()
}

fn search_on_host(Graph { starts, edges }: &Graph) -> Vec<u32> {
    let (mut depths, mut queue) = (unsearched(starts.len() - 1), VecDeque::from([0]));
    while let Some(vertex) = queue.pop_front() {
        for &next in &edges[starts[vertex] as usize..starts[vertex + 1] as usize] {
            if depths[next as usize] == UNSEEN {
                depths[next as usize] = depths[vertex] + 1;
                queue.push_back(next as usize);
            }
        }
    }
    depths
}

fn main() -> support::Result {
    let (side, device) = (support::size(1024, 2, 1)?, Device::best()?);
    if side > 30_000 {
        return Err("the side must be at most 30000, for edges to be counted in 32 bits".into());
    }
    let (graph, n) = (streets(side), side * side);
    let (starts, edges) = (device.upload(&graph.starts)?, device.upload(&graph.edges)?);
    let (mut depths, mut queue) = (device.upload(&unsearched(n))?, device.zeros::<u32, 1>(n)?);
    let (mut first, mut count, mut end) =
        (device.upload(&[0])?, device.upload(&[1])?, device.upload(&[1])?);

    // Recording runs the first level, and the device runs the rest.
    let level = device.record(|| {
        let launch = expand::on(&device).grid_from(&count, n);
        launch.run(&first, &starts, &edges, &mut depths, &mut queue, &mut end)?;
        advance::run(&end, &mut first, &mut count)
    })?;
    let levels = 1 + level.repeat_while(&count, n)?.steps;
    println!("{n} vertices, {} edges and {levels} levels, on {device}", graph.edges.len());

    let expected = search_on_host(&graph);
    let differences =
        |depths: Vec<u32>| depths.iter().zip(&expected).filter(|(a, b)| a != b).count();
    let mut wrong = differences(depths.to_vec()?);
    for (who, by_device) in [("the device", true), ("the host", false)] {
        let mut best = f64::INFINITY;
        for _ in 0..3 {
            depths.copy_from(&unsearched(n))?;
            [(&mut first, 0), (&mut count, 1), (&mut end, 1)]
                .into_iter()
                .try_for_each(|(word, value)| word.copy_from(&[value]))?;
            device.sync()?;
            let start = Instant::now();
            if by_device {
                assert!(level.repeat_while(&count, n)?.stopped);
            } else {
                let mut level = 0..1;
                while !level.is_empty() {
                    let launch = expand_from::on(&device).grid(level.len());
                    launch.run(level.start, &starts, &edges, &mut depths, &mut queue, &mut end)?;
                    level = level.end..end.to_vec()?[0];
                }
            }
            best = best.min(start.elapsed().as_secs_f64());
            wrong += differences(depths.to_vec()?);
        }
        println!("{:8.1} µs a level when {who} decides", best * 1e6 / levels as f64);
    }
    support::verify("depths that differ from a search on the host", wrong as f64, 0.0, 0.0)
}

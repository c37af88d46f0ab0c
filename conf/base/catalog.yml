# What a run is given. Each pipeline's outputs are in catalog_<pipeline>.yml.

raw_book:
  type: covermap.project.sources.BookDataset
  filepath: ${globals:book_path}
  metadata: {kedro-viz: {layer: inputs}}

# The hooks fill these three before the first node runs.
provenance:
  type: MemoryDataset
  metadata: {kedro-viz: {layer: inputs}}

previous_headline:
  type: MemoryDataset
  metadata: {kedro-viz: {layer: inputs}}

previous_population:
  type: MemoryDataset
  metadata: {kedro-viz: {layer: inputs}}

# The hooks write this after the last node.
run_manifest:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/00_runs/run_manifest.json
  versioned: true
  metadata: {kedro-viz: {layer: summary}}

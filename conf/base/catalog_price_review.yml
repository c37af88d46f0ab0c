price_tables:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_prices/price_tables.parquet
  versioned: true
  metadata: {kedro-viz: {layer: prices}}

price_segments:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_prices/price_segments.parquet
  versioned: true
  metadata: {kedro-viz: {layer: prices}}

price_levels:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_prices/price_levels.parquet
  versioned: true
  metadata: {kedro-viz: {layer: prices}}

price_gaps:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_prices/price_gaps.parquet
  versioned: true
  metadata: {kedro-viz: {layer: prices}}

dislocation:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_prices/dislocation.parquet
  versioned: true
  metadata: {kedro-viz: {layer: prices}}

price_decision:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/05_prices/price_decision.json
  versioned: true
  metadata: {kedro-viz: {layer: prices}}

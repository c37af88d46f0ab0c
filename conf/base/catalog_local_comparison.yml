comparison_model:
  type: covermap.runs.datasets.FittedDataset
  filepath: ${globals:data_dir}/05_comparison/comparison_model.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

comparison_summary:
  type: json.JSONDataset
  filepath: ${globals:data_dir}/05_comparison/comparison_summary.json
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_map:
  type: covermap.runs.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/05_comparison/winner_map.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_segments:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/05_comparison/winner_segments.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_models:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/05_comparison/winner_models.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_rates:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/05_comparison/winner_rates.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_by_feature:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/05_comparison/winner_by_feature.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_grid:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/05_comparison/winner_grid.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_projection:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/05_comparison/winner_projection.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

double_lift:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/05_comparison/double_lift.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

bias_variance:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/05_comparison/bias_variance.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

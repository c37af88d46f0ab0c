comparison_model:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/05_comparison/comparison_model.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

comparison_summary:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/05_comparison/comparison_summary.json
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_map:
  type: covermap.project.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/05_comparison/winner_map.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_segments:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_comparison/winner_segments.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_models:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_comparison/winner_models.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_rates:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_comparison/winner_rates.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_by_feature:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_comparison/winner_by_feature.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_grid:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_comparison/winner_grid.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

winner_projection:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_comparison/winner_projection.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

double_lift:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_comparison/double_lift.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

bias_variance:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/05_comparison/bias_variance.parquet
  versioned: true
  metadata: {kedro-viz: {layer: comparison}}

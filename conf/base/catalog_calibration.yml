fitted_methods:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/02_calibration/fitted_methods.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

methods_left_out:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/02_calibration/methods_left_out.parquet
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

calibrated_methods:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/02_calibration/calibrated_methods.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

calibration_notes:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/02_calibration/calibration_notes.json
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

intervals:
  type: covermap.project.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/02_calibration/intervals.parquet
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

intervals_at_further_levels:
  type: covermap.project.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/02_calibration/intervals_at_further_levels.parquet
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

interval_summary:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/02_calibration/interval_summary.parquet
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

validation_trend:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/02_calibration/validation_trend.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

quoting_trend:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/02_calibration/quoting_trend.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: calibration}}

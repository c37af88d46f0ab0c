validation_pack:
  type: text.TextDataset
  filepath: ${globals:data_dir}/07_reporting/validation_pack.html
  fs_args:
    open_args_load: {mode: r, encoding: utf-8}
    open_args_save: {mode: w, encoding: utf-8}
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

validation_tables:
  type: covermap.runs.datasets.BytesDataset
  filepath: ${globals:data_dir}/07_reporting/validation_tables.xlsx
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

coverage_picture:
  type: covermap.runs.datasets.ImageDataset
  filepath: ${globals:data_dir}/07_reporting/coverage_picture.png
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

winner_map_picture:
  type: covermap.runs.datasets.ImageDataset
  filepath: ${globals:data_dir}/07_reporting/winner_map_picture.png
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

double_lift_picture:
  type: covermap.runs.datasets.ImageDataset
  filepath: ${globals:data_dir}/07_reporting/double_lift_picture.png
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

false_winners_picture:
  type: covermap.runs.datasets.ImageDataset
  filepath: ${globals:data_dir}/07_reporting/false_winners_picture.png
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

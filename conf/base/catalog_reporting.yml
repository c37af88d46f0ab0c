validation_pack:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/07_reporting/validation_pack.html
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

validation_tables:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/07_reporting/validation_tables.xlsx
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

coverage_picture:
  type: covermap.project.datasets.ImageDataset
  filepath: ${globals:data_dir}/07_reporting/coverage_picture.png
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

winner_map_picture:
  type: covermap.project.datasets.ImageDataset
  filepath: ${globals:data_dir}/07_reporting/winner_map_picture.png
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

double_lift_picture:
  type: covermap.project.datasets.ImageDataset
  filepath: ${globals:data_dir}/07_reporting/double_lift_picture.png
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

false_winners_picture:
  type: covermap.project.datasets.ImageDataset
  filepath: ${globals:data_dir}/07_reporting/false_winners_picture.png
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

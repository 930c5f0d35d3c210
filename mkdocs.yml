# The manual's site. Build it with scripts/build-site, which gathers the pages into docs_dir.
site_name: Refocal
docs_dir: build/site-source
site_dir: build/site
use_directory_urls: false
strict: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # It would come from another host.
  icon:
    logo: material/image-filter-center-focus
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - search.highlight
extra:
  generator: false
extra_css:
  - docs/site.css

plugins:
  - search:
      separator: '[\s\-.,:=()\[\]"/]+'  # So that hilbert is found in signal.hilbert(s).
  - literate-nav  # For the patterns below.

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

nav:
  - Overview: README.md
  - Installing: docs/installing.md
  - Tutorials:
      - Command line: docs/tutorials/command-line.md
      - MATLAB: docs/tutorials/matlab.md
      - Python: docs/tutorials/python.md
  - Gallery:
      - docs/gallery/index.md
      - docs/gallery/*.md
  - Using Refocal:
      - docs/pipeline.md
      - docs/command.md
      - MATLAB and Octave: docs/matlab.md
      - Python: docs/python.md
      - C and C++: docs/library.md
      - docs/streams.md
      - docs/windows.md
  - Stages:
      - docs/stages/index.md
      - docs/stages/angular-spectrum.md
      - docs/stages/stolt.md
      - docs/stages/backproject.md
      - docs/stages/*.md
  - Files:
      - docs/files.md
      - docs/formats.md
      - docs/results.md
  - Large jobs:
      - docs/planning.md
      - docs/tuning.md
      - docs/failures.md
      - docs/clusters.md
  - Reference:
      - docs/equivalents.md
      - docs/glossary.md
      - docs/limits.md
      - docs/performance.md
      - CHANGELOG.md
  - For contributors:
      - docs/design.md
      - docs/contributing/*.md

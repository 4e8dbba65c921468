# The page's files become one string in the program. The scripts share one scope, and each may use
# the constants of those before it.
set(page_style style.css)
set(page_body body.html)
set(page_script
  data.js dom.js text.js tables.js state.js search.js selection.js figures.js commands.js
  chart.js toolbar.js summary.js heat_cells.js heat_map.js hosts.js lanes.js waterfall.js
  evidence.js breakdown.js row_list.js incidents.js deaths.js flows.js processes.js
  percentiles.js keys.js spans.js counters.js flame.js left_out.js main.js)
list(TRANSFORM page_script PREPEND scripts/)
foreach(part style body script)
  set(${part} "")
  foreach(path IN LISTS page_${part})
    file(READ ${path} text)
    string(APPEND ${part} "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
endforeach()
configure_file(page_text.h.in page_text.h @ONLY)

target_sources(dwell_render PRIVATE
  code_data.cc
  evidence_data.cc
  figure_data.cc
  flow_data.cc
  incident_data.cc
  lane_data.cc
  page_writer.cc
  process_data.cc
  report_html.cc)
target_include_directories(dwell_render PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

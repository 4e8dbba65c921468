// The tables that only the page needs, as one table for review/analyse/pipeline.h.

#ifndef DWELL_REVIEW_RENDER_PAGE_PAGE_TABLES_H_
#define DWELL_REVIEW_RENDER_PAGE_PAGE_TABLES_H_

#include "review/analyse/code_times.h"
#include "review/analyse/dumps.h"
#include "review/analyse/heat_map.h"
#include "review/analyse/hosts.h"
#include "review/analyse/key_types.h"
#include "review/analyse/part_slices.h"
#include "review/analyse/pipeline.h"
#include "review/analyse/slowest_flows.h"
#include "review/analyse/worst_of_each_kind.h"

namespace dwell::review {

struct PageTables {
  template <typename Kind>
  void Add(const Kind& record) {
    const auto add = [&record](auto&... tables) { (AddIfWanted(tables, record, true), ...); };
    add(heat, hosts, parts, keys, flows, kinds, dumps, code);
  }

  void Merge(const PageTables& other) {
    heat.Merge(other.heat);
    hosts.Merge(other.hosts);
    parts.Merge(other.parts);
    keys.Merge(other.keys);
    flows.Merge(other.flows);
    kinds.Merge(other.kinds);
    dumps.Merge(other.dumps);
    code.Merge(other.code);
  }

  HeatMap heat;
  Hosts hosts;
  PartSlices parts;
  KeyTypes keys;
  SlowestFlows flows;
  WorstOfEachKind kinds;
  Dumps dumps;
  CodeTimes code;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PAGE_PAGE_TABLES_H_

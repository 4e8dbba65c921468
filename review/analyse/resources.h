// Whether the logs have any need of the word "resource".

#ifndef DWELL_REVIEW_ANALYSE_RESOURCES_H_
#define DWELL_REVIEW_ANALYSE_RESOURCES_H_

namespace dwell::review {

// A table. Most daemons have only resource 0 and never name it, and their users need not hear of
// it.
struct Resources {
  template <typename Kind>
  requires requires(Kind record) { record.resource_name; }
  void Note(const Kind& record) { matter |= record.resource != 0 || !record.resource_name.empty(); }
  void Merge(const Resources& other) { matter |= other.matter; }

  bool matter = false;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_RESOURCES_H_

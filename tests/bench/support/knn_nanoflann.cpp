// nanoflann as a peer in the kNN benchmark, for ctypes.
#include <cstdint>
#include <nanoflann.hpp>
#include <vector>

namespace {

struct Rows {
  const double* cells;
  size_t count;
  int axes;

  size_t kdtree_get_point_count() const { return count; }
  double kdtree_get_pt(size_t row, size_t axis) const { return cells[row * axes + axis]; }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

struct Tree {
  virtual ~Tree() = default;
  virtual void search(const double* queries, int count, int k, int threads, double* last) const = 0;
};

template <class Norm>
struct TreeUnder : Tree {
  TreeUnder(Rows given, int leaf)
      : rows(given), tree(rows.axes, rows, nanoflann::KDTreeSingleIndexAdaptorParams(leaf)) {}

  void search(const double* queries, int count, int k, [[maybe_unused]] int threads,
              double* last) const override {
#pragma omp parallel num_threads(threads)
    {
      std::vector<uint32_t> found(k);
      std::vector<double> distances(k);
#pragma omp for schedule(dynamic, 64)
      for (int query = 0; query < count; ++query) {
        const double* cells = queries + static_cast<ptrdiff_t>(query) * rows.axes;
        tree.knnSearch(cells, k, found.data(), distances.data());
        last[query] = distances.back();
      }
    }
  }

  Rows rows;
  nanoflann::KDTreeSingleIndexAdaptor<Norm, Rows> tree;
};

}  // namespace

extern "C" void* build_tree(const double* cells, int count, int axes, int leaf, int manhattan) {
  const Rows rows{cells, static_cast<size_t>(count), axes};
  if (manhattan != 0) return new TreeUnder<nanoflann::L1_Adaptor<double, Rows>>(rows, leaf);
  if (axes <= 4) return new TreeUnder<nanoflann::L2_Simple_Adaptor<double, Rows>>(rows, leaf);
  return new TreeUnder<nanoflann::L2_Adaptor<double, Rows>>(rows, leaf);
}

// Writes each query's k-th distance, squared if it is Euclidean.
extern "C" void search_and_free(void* handle, const double* queries, int count, int k, int threads,
                                double* last) {
  const auto* tree = static_cast<const Tree*>(handle);
  tree->search(queries, count, k, threads, last);
  delete tree;
}

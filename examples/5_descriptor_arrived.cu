// A host debugger cannot read device memory and shows this descriptor as zeros. The report proves that it arrived.
// options: --copies --values
#include <cstdio>

struct Matrix {
  int rows, columns;
  float* elements;
};

int main() {
  Matrix matrix = {10, 3, nullptr};
  cudaMalloc(&matrix.elements, matrix.rows * matrix.columns * sizeof(float));

  Matrix* d_matrix = nullptr;
  cudaMalloc(&d_matrix, sizeof matrix);
  cudaMemcpy(d_matrix, &matrix, sizeof matrix, cudaMemcpyHostToDevice);
  printf("uploaded a descriptor of %d rows and %d columns\n", matrix.rows, matrix.columns);  // `print *d_matrix` here

  cudaFree(d_matrix);
  cudaFree(matrix.elements);
}

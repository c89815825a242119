#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Each kind of index, too large and negative.
// flags: --pass clamp-indices
// in: 1000 -5  0 0 0 0 0 0 0 0 0 0 0 0
// in: 7  10 11  20 21  30 31
// out: 1000 -5  3 1 7 4 5 31 10 3 1 3 9 30
// out: 7  10 11  20 21  99 31
layout(binding = 0) buffer Data { int large, negative, results[]; };
layout(binding = 1) buffer Table { int before; int rows[][2]; };

void main() {
    int array[3] = int[](1, 2, 3);
    ivec4 vector = ivec4(4, 5, 6, 7);
    mat3x2 matrix = mat3x2(0, 1, 2, 3, 4, 5);

    results[0] = array[large];
    results[1] = array[negative];
    results[2] = vector[large];
    results[3] = (vector * before / 7)[negative];
    results[4] = int(matrix[large][large]);
    results[5] = rows[large][large];
    results[6] = rows[negative][negative];
    results[7] = array[uint(negative)];
    results[8] = array[int16_t(negative)];
    results[9] = array[uint16_t(large)];
    vector[large] = 9;
    results[10] = vector.w;
    results[11] = rows[50][0];
    rows[large][0] = 99;
}

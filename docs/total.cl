kernel void total(global int *data, local int *part) {
  int id = get_local_id(0);
  part[id] = data[id];
  if (id < 32) {
    barrier(CLK_LOCAL_MEM_FENCE);
    data[id] = part[id] + part[id + 32];
  }
}

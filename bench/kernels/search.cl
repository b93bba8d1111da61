// For each query, the place of the first sorted key that is not less.
kernel void search(global const int *restrict keys, global const int *restrict queries,
                   global int *restrict places, int key_count, int n)
{
    index_t i = get_global_id(0);
    if (i >= n)
        return;
    int query = queries[i];
    index_t low = 0, high = key_count;
    while (low < high) {
        index_t middle = low + (high - low) / 2;
        if (keys[middle] < query)
            low = middle + 1;
        else
            high = middle;
    }
    places[i] = (int)low;
}

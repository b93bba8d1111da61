kernel void empty(int n)
{
}

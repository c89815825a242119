/* The kinds of types and scopes that C lacks. */

namespace shapes {
enum class Side : unsigned char { left, right };

struct Base {
    int count : 5;
    static int made;
};

template <class T> struct Pair : Base {
    T first, second;
    const T &at(Side side) const { return side == Side::left ? first : second; }
};

int Base::made;
}

int main(int count, char **) {
    shapes::Pair<long long> pair{{1}, count, count * 2LL};
    int shapes::Base::*none = nullptr;
    auto pick = [&](shapes::Side side) { return pair.at(side); };
    return pick(shapes::Side(count & 1)) != 2 || none;
}

// Parses and evaluates expressions, of which some are wrong. Nearly every call has strings, vectors or trees to destroy.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "../drivers/workload.h"

struct SyntaxError { size_t position; };
struct UnknownName { size_t length; };
struct DivisionByZero {};

using Names = std::map<std::string, long>;
using Function = std::function<long(const std::vector<long> &)>;

static unsigned deepest, depth;
struct Level {
  Level() { deepest = std::max(deepest, ++depth); }
  ~Level() { depth--; }
};

struct Node {
  virtual ~Node() = default;
  virtual long value(const Names &names) const = 0;
  virtual std::string text() const = 0;
};
using Tree = std::unique_ptr<Node>;

struct Leaf : Node {
  std::string word;
  explicit Leaf(std::string word) : word(std::move(word)) {}
  std::string text() const override { return word; }
  long value(const Names &names) const override {
    if (word[0] <= '9') return word[0] - '0';
    auto found = names.find(word);
    if (found == names.end()) throw UnknownName{word.size()};
    return found->second;
  }
};

struct Call : Node {
  std::string name;
  Function function;
  std::vector<Tree> arguments;
  Call(std::string name, Function function, std::vector<Tree> arguments)
      : name(std::move(name)), function(std::move(function)), arguments(std::move(arguments)) {}
  std::string text() const override {
    std::string list;
    for (const Tree &argument : arguments) list += (list.empty() ? "" : ", ") + argument->text();
    return name + "(" + list + ")";
  }
  long value(const Names &names) const override {
    Level level;
    std::vector<long> values;
    for (const Tree &argument : arguments) values.push_back(argument->value(names));
    return function(values);
  }
};

struct Binding : Node {
  std::string name;
  Tree bound, body;
  Binding(std::string name, Tree bound, Tree body) : name(std::move(name)), bound(std::move(bound)), body(std::move(body)) {}
  std::string text() const override { return "let " + name + " = " + bound->text() + " in " + body->text(); }
  long value(const Names &outer) const override {
    Names names = outer;
    try {
      names[name] = bound->value(outer);
    } catch (DivisionByZero &) {
      names[name] = 0;
    }
    return body->value(names);
  }
};

static std::vector<std::string> split(const std::string &source) {
  std::vector<std::string> words;
  for (size_t start = 0, end; (end = source.find(' ', start)) != std::string::npos; start = end + 1)
    words.push_back(source.substr(start, end - start));
  return words;
}

class Parser {
  std::vector<std::string> words;
  size_t position = 0;
  std::map<std::string, Function> functions = {
      {"+", [](const auto &values) { return values[0] + values[1]; }},
      {"*", [](const auto &values) { return values[0] % 1000 * (values[1] % 1000); }},
      {"/", [](const auto &values) { return values[1] ? values[0] / values[1] : throw DivisionByZero{}; }},
      {"max", [](const auto &values) { return *std::max_element(values.begin(), values.end()); }},
  };

  std::string take() {
    if (position == words.size()) throw SyntaxError{position};
    return words[position++];
  }

  Tree expression() {
    Level level;
    std::string word = take();
    if (word == "let") {
      std::string name = take();
      Tree bound = expression(), body = expression();
      return std::make_unique<Binding>(name, std::move(bound), std::move(body));
    }
    auto found = functions.find(word);
    if (found == functions.end()) return std::make_unique<Leaf>(word);
    std::vector<Tree> arguments;
    while (arguments.size() < (word == "max" ? 3 : 2)) arguments.push_back(expression());
    return std::make_unique<Call>(word, found->second, std::move(arguments));
  }

public:
  Tree parse(const std::string &source) {
    words = split(source);
    position = 0;
    Tree tree = expression();
    if (position != words.size()) throw SyntaxError{position};
    return tree;
  }
};

static std::string random_expression(int levels) {
  static const char *const LEAVES[] = {"0 ", "3 ", "7 ", "9 ", "x ", "the_width_of_the_page "};
  unsigned choice = next_random() % 1000;
  if (choice < 4) return choice < 2 ? "" : "nobody ";
  if (levels == 0) return LEAVES[choice % 6];
  std::string first = random_expression(levels - 1), second = random_expression(levels - 1);
  switch (choice % 8) {
    case 0: return "let x " + first + second;
    case 1: return "max " + first + second + random_expression(0);
    case 2: return "/ " + first + second;
    case 3: return "* " + first + second;
    default: return "+ " + first + second;
  }
}

int main() {
  const Names names = {{"x", 5}, {"the_width_of_the_page", 80}};
  std::map<std::string, uint64_t> sums;
  Parser parser;
  for (int round = 0; round < 4000; round++) {
    try {
      std::shared_ptr<Node> tree = parser.parse(random_expression(2 + round % 4));
      std::string text = tree->text();
      sums["texts"] = checksum(sums["texts"], text.data(), text.size());
      sums["values"] += tree->value(names);
    } catch (SyntaxError &error) {
      sums["syntax"] += error.position;
    } catch (UnknownName &error) {
      sums["names"] += error.length;
    } catch (...) {
      sums["others"]++;
    }
  }
  for (const auto &[label, sum] : sums) report(label.c_str(), sum);
  report("depth", deepest * 1000 + depth);
}

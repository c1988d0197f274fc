"""Moodle XML: a category for each skill, so that a quiz can draw one of its variants at random."""

from collections import defaultdict
from html import escape
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fhat.practice.course import Course
from fhat.practice.exports.paper import Item, papers, template
from fhat.practice.question import Amount, Choice


def _text(parent: Element, tag: str, text: str, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    SubElement(element, "text").text = text
    return element


def _answer(question: Element, text: str, right: bool, feedback: str) -> Element:
    answer = _text(question, "answer", text, fraction="100" if right else "0")
    _text(answer, "feedback", escape(feedback), format="html")
    return answer


def _options(question: Element, key: Choice) -> None:
    for tag, value in {"single": "true", "shuffleanswers": "1", "answernumbering": "ABCD"}.items():
        SubElement(question, tag).text = value
    for index, option in enumerate(key.options):
        _answer(question, escape(option.text), index == key.right, option.why_not).set("format", "html")


def _numbers(question: Element, key: Amount) -> None:
    """Moodle takes the first answer that matches, so the right ones come first."""
    answers = [(key.value, key.tolerance, True, "")]
    if key.share and 100 * (key.value - key.tolerance) > 1:  # 15 for 15%
        answers.append((100 * key.value, 100 * key.tolerance, True, ""))
    answers += [(slip.value, key.tolerance, False, slip.why_not) for slip in key.slips]
    for value, tolerance, right, feedback in answers:
        answer = _answer(question, f"{value:.12g}", right, feedback)
        SubElement(answer, "tolerance").text = f"{tolerance:.12g}"


def _question(quiz: Element, item: Item, name: str) -> None:
    parts, key = template("parts.html").module, item.question.key
    question = SubElement(quiz, "question", type="multichoice" if isinstance(key, Choice) else "numerical")
    # Moodle reads neither fractions nor percent signs, so it must not be given the tutor's own rule.
    rule = f"<p>Give a decimal number. {key.margin}</p>" if isinstance(key, Amount) else ""
    _text(question, "name", name)
    _text(question, "questiontext", str(parts.prompt(item.question)) + rule, format="html")
    _text(question, "generalfeedback", str(parts.steps(item.skill, item.question)), format="html")
    SubElement(question, "defaultgrade").text = "1"
    if isinstance(key, Choice):
        _options(question, key)
    else:
        _numbers(question, key)


def moodle(course: Course, count: int, variants: int, seed: int) -> bytes:
    by_skill: defaultdict[str, dict[str, Item]] = defaultdict(dict)
    for paper in papers(course, count, variants, seed):
        for item in paper:
            by_skill[item.skill.key][item.question.wording] = item
    quiz = Element("quiz")
    for key, skill in course.skills.items():
        if key not in by_skill:
            continue
        names = (name.replace("/", "//").strip("/") for name in (course.topics[skill.topic], skill.title))
        _text(SubElement(quiz, "question", type="category"), "category", "/".join(["$course$/fhat", *names]))
        for number, item in enumerate(by_skill[key].values(), 1):
            _question(quiz, item, f"{skill.title} ({number})")
    indent(quiz)
    return tostring(quiz, encoding="UTF-8", xml_declaration=True)

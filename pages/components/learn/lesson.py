"""A lesson, one step at a time."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from lungline.core.workflows.teaching.lessons import Lesson, LessonStep, Question, read_course
from lungline.pages.components.common.text import plain

from .exhibits import Places, exhibit


def lessons(toolbar: DeltaGenerator) -> None:
    course = read_course()
    for problem in course.problems:
        st.warning(f"A lesson was left out. {plain(problem)}", icon=":material/warning:")
    names = list(course.lessons)
    name = toolbar.selectbox(
        "Lesson",
        names,
        format_func=lambda name: f"{names.index(name) + 1}. {course.lessons[name].title}",
        key="lesson",
        bind="query-params",
        on_change=_go_to_step,
        args=(1,),
        label_visibility="collapsed",
        width=360,
    )
    lesson = course.lessons[name]
    count = len(lesson.steps)
    number = toolbar.segmented_control(
        "Step",
        range(1, count + 2),
        default=1,
        required=True,
        format_func=lambda n: str(n) if n <= count else "Summary",
        key="step",
        bind="query-params",
        label_visibility="collapsed",
    )
    toolbar.space("stretch")
    toolbar.button(
        "Back",
        icon=":material/arrow_back:",
        disabled=number == 1,
        on_click=_go_to_step,
        args=(number - 1,),
    )
    toolbar.button(
        "Finish" if number >= count else "Next",
        type="primary",
        icon=":material/arrow_forward:",
        icon_position="right",
        disabled=number > count,
        on_click=_go_to_step,
        args=(number + 1,),
    )
    if number <= count:
        _step(lesson, lesson.steps[number - 1], _key(name, number))
    else:
        _summary(name, course.lessons)


def _key(name: str, number: int) -> str:
    return f"lesson_{name}_{number}"


def _go_to_step(number: int) -> None:
    st.session_state["step"] = number


def _step(lesson: Lesson, step: LessonStep, key: str) -> None:
    left, right = st.columns([1.6, 1], gap="medium")
    with right:
        st.subheader(plain(step.title), anchor=False)
        st.markdown(step.with_footnotes(step.text))
        controls = st.container(gap="xsmall")
        if step.question:
            _question(step, step.question, key)
        shorts = (plain(lesson.sources[source].short) for source in step.cited)
        st.caption(" · ".join(f"({number}) {short}" for number, short in enumerate(shorts, 1)))
    exhibit(step, key, Places(left.container(gap="xsmall"), controls))


def _question(step: LessonStep, question: Question, key: str) -> None:
    with st.container(border=True, gap="xsmall"):
        choice = st.radio(
            f"**{plain(question.prompt)}**",
            question.choices,
            index=None,
            format_func=plain,
            key=f"{key}_choice",
            persist_state="session",
        )
        if choice is None:
            return
        _first_answers().setdefault(key, choice == question.answer)
        if choice == question.answer:
            st.markdown(f":green[**✓ Right.**] {step.with_footnotes(question.explanation)}")
        else:
            st.markdown(":red[**✗ Not quite.**] Look again, and choose another answer.")


def _first_answers() -> dict[str, bool]:
    """Whether each question was right at the first try. Kept only while the tab is open."""
    return st.session_state.setdefault("lesson_first_answers", {})


def _summary(name: str, course: dict[str, Lesson]) -> None:
    lesson = course[name]
    asked = {n: step for n, step in enumerate(lesson.steps, 1) if step.question}
    results = {n: _first_answers().get(_key(name, n)) for n in asked}
    left, right = st.columns([1.6, 1], gap="large")
    with left:
        done = None not in results.values()
        st.subheader("Lesson complete" if done else "Some questions are still open", anchor=False)
        if asked:
            right_first = sum(map(bool, results.values()))
            st.markdown(f"{right_first} of {len(asked)} right at the first try.")
        for number, step in asked.items():
            mark = {True: ":green[✓]", False: ":red[✗]", None: ":gray[○]"}[results[number]]
            assert step.question
            answer = "Not answered yet." if results[number] is None else step.question.answer
            st.markdown(
                f"{mark} **Step {number}.** {plain(step.question.prompt)}  \n{plain(answer)}"
            )
        _what_next(name, course)
    with right:
        cited = dict.fromkeys(key for step in lesson.steps for key in step.cited)
        if cited:
            st.subheader("Sources", anchor=False)
        for key in cited:
            source = lesson.sources[key]
            st.caption(f"{plain(source.citation)}  \n{plain(source.url or '')}")


def _what_next(name: str, course: dict[str, Lesson]) -> None:
    later = list(course)[list(course).index(name) + 1 :]
    if later:
        following = course[later[0]]
        label, state = f"Next lesson: {plain(following.title)}", {"lesson": later[0], "step": 1}
        hint = plain(following.summary)
    else:
        label, state, hint = "Take the quiz", {"section": "Quiz"}, "Blinded clips, one at a time."
    st.button(label, type="primary", on_click=lambda: st.session_state.update(state))
    st.caption(hint)

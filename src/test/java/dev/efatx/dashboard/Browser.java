package dev.efatx.dashboard;

import static dev.efatx.cluster.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium that reaches only loopback, worked by keyboard. Elements are named by CSS selectors. */
final class Browser implements AutoCloseable {
    /** Selenium warns that it has no DevTools bindings for this Chromium, which these tests do not use. */
    private static final Logger SELENIUM = Logger.getLogger("org.openqa.selenium");

    static final String CONNECTION = "#top [data-slot=connection]";

    /** A text that an element got. */
    record Change(String text, Instant time) {}

    final ChromeDriver driver;

    Browser() {
        SELENIUM.setLevel(Level.SEVERE);
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium", "chromium-browser"))
                .addArguments(
                        "--headless",
                        "--window-size=1440,1100",
                        "--disable-gpu",
                        "--disable-dev-shm-usage",
                        "--disable-quic",
                        "--no-first-run",
                        "--no-proxy-server",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        options.setCapability("goog:loggingPrefs", Map.of(LogType.BROWSER, "ALL"));
        // With the driver named, Selenium does not run its manager, which downloads and reports.
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
    }

    /** Loads the service's dashboard, and waits for its first figures. */
    void open(Api api) {
        driver.get(api.url("/"));
        awaitText(CONNECTION, "live");
    }

    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    /** The visible text of all that matches. The first is scrolled to, since the page draws only what is on screen. */
    String text(String selector) {
        return (String) run("""
                const found = [...document.querySelectorAll(arguments[0])].filter(each => each.checkVisibility());
                found[0]?.scrollIntoView({block: "nearest"});
                return found.map(each => each.innerText).join("\\n");
                """, selector);
    }

    /** The text of each that matches and is not hidden, wherever it is. Nothing is scrolled. */
    List<String> texts(String selector) {
        return ((List<?>) run("""
                return [...document.querySelectorAll(arguments[0])].filter(each => !each.closest("[hidden]")).map(each => each.textContent);
                """, selector)).stream().map(String::valueOf).toList();
    }

    void awaitText(String selector, String... parts) {
        eventually().untilAsserted(() -> assertThat(text(selector)).as(selector).contains(parts));
    }

    /** Waits until the whole text matches. */
    void awaitMatch(String selector, String regex) {
        eventually().untilAsserted(() -> assertThat(text(selector)).as(selector).matches(regex));
    }

    void awaitNone(String selector) {
        eventually()
                .untilAsserted(() -> assertThat(texts(selector)).as(selector).isEmpty());
    }

    /** Waits until a count is more than it is now. */
    void awaitGrowth(String selector) {
        awaitMatch(selector, "[+\\d,]+");
        long first = number(selector);
        eventually()
                .untilAsserted(() -> assertThat(number(selector)).as(selector).isGreaterThan(first));
    }

    /** Whether it can be seen without scrolling, with nothing in front of it. */
    boolean isOnScreen(String selector) {
        return (Boolean) run("""
                const element = document.querySelector(arguments[0]);
                const {left, top, width, height} = element.getBoundingClientRect();
                return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
                """, selector);
    }

    boolean hasFocus(String selector) {
        return (Boolean) run("return document.activeElement.matches(arguments[0])", selector);
    }

    /** Presses Enter on a button or a link, once it shows and nothing is busy. */
    void press(String selector) {
        awaitNone("[aria-busy]");
        type(selector, Keys.ENTER);
    }

    void type(String selector, CharSequence... keys) {
        find(selector).sendKeys(keys);
    }

    /** Types over what a field holds. */
    void retype(String selector, CharSequence... keys) {
        type(selector, Keys.chord(Keys.CONTROL, "a"), Keys.DELETE);
        keys(keys);
    }

    /** Types wherever the focus is. */
    void keys(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    /** Moves the focus there with the Tab key alone. */
    void tabTo(String selector) {
        find(selector);
        for (int presses = 0; !hasFocus(selector); presses++) {
            assertThat(presses).as("presses of Tab to reach " + selector).isLessThan(100);
            keys(Keys.TAB);
        }
    }

    /**
     * One click of several in a row, as the system numbers them: 2 is the second of a double-click. So a test can let the
     * page answer the first click before the second, however slow the machine is.
     */
    void click(String selector, int number) {
        find(selector);
        List<?> centre = (List<?>) run("""
                const {left, top, width, height} = document.querySelector(arguments[0]).getBoundingClientRect();
                return [left + width / 2, top + height / 2];
                """, selector);
        for (String type : List.of("mousePressed", "mouseReleased")) {
            driver.executeCdpCommand(
                    "Input.dispatchMouseEvent",
                    Map.of(
                            "type",
                            type,
                            "x",
                            centre.get(0),
                            "y",
                            centre.get(1),
                            "button",
                            "left",
                            "clickCount",
                            number));
        }
    }

    /** From now on, notes each text that the first match has, and when it got it. */
    void record(String selector) {
        run("""
                const changes = (window.changes = []);
                const note = () => {
                  const text = document.querySelector(arguments[0])?.textContent;
                  if (text !== undefined && text !== changes.at(-1)?.[0]) changes.push([text, Date.now()]);
                };
                note();
                new MutationObserver(note).observe(document.body, {subtree: true, childList: true, characterData: true});
                """, selector);
    }

    List<Change> recorded() {
        return ((List<?>) run("return window.changes"))
                .stream()
                        .map(change -> (List<?>) change)
                        .map(change -> new Change(
                                (String) change.get(0), Instant.ofEpochMilli(((Number) change.get(1)).longValue())))
                        .toList();
    }

    /** From now on, notes each request that the page makes. */
    void recordRequests() {
        run("""
                const fetchItself = fetch;
                window.requests = [];
                window.fetch = (url, options) => {
                  window.requests.push(`${options.method} ${url}`);
                  return fetchItself(url, options);
                };
                """);
    }

    /** Such as {@code GET v1/links}, oldest first. */
    List<String> requests() {
        return ((List<?>) run("return window.requests"))
                .stream().map(String::valueOf).toList();
    }

    private WebElement find(String selector) {
        eventually().alias(selector).until(() -> (Boolean) run("""
                const element = document.querySelector(arguments[0]);
                element?.scrollIntoView({block: "nearest"});
                return Boolean(element?.checkVisibility({contentVisibilityAuto: true}));
                """, selector));
        return driver.findElement(By.cssSelector(selector));
    }

    private long number(String selector) {
        return Long.parseLong(text(selector).replace(",", ""));
    }

    /** What the console got since the last call, apart from requests that failed. */
    List<String> complaints() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .filter(entry -> entry.getLevel().intValue() >= Level.WARNING.intValue())
                .map(LogEntry::getMessage)
                .filter(message -> !message.contains("Failed to load resource"))
                .toList();
    }

    @Override
    public void close() {
        driver.quit();
    }

    private static File onPath(String... names) {
        return Stream.of(names)
                .flatMap(name -> Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                        .map(folder -> Path.of(folder, name)))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(names[0] + " is not on the PATH: bin/test installs it"))
                .toFile();
    }
}

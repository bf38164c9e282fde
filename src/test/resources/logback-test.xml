<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%d{HH:mm:ss.SSS} %-5level %msg%n</pattern></encoder>
  </appender>
  <root level="${efatx.test.log:-ERROR}"><appender-ref ref="stderr"/></root>
</configuration>
